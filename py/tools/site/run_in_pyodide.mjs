// node run_in_pyodide.mjs PYODIDE_DIRECTORY SCRIPT WORK_DIRECTORY
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const [runtime, script, workDirectory] = process.argv.slice(2);

try {
  const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")).href);
  // A fixed seed fixes the order of sets in compiled code, so that equal sources give equal archives.
  // Without column numbers for tracebacks, compiled code is a fifth smaller.
  const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" } });
  pyodide.globals.set("BOOT_MODULES", pyodide.toPy([...pyodide.pyimport("sys").modules]));
  pyodide.mountNodeFS("/work", workDirectory);
  pyodide.FS.chdir("/work");

  const wheels = readdirSync(join(workDirectory, "wheels"));
  const installer = wheels.find((name) => name.startsWith("micropip-"));
  pyodide.unpackArchive(pyodide.FS.readFile(`wheels/${installer}`), "wheel", { extractDir: "/installer" });
  pyodide.pyimport("sys").path.append("/installer");
  const urls = wheels.filter((name) => name !== installer).map((name) => `emfs:/work/wheels/${name}`);
  await pyodide.pyimport("micropip").install.callKwargs(pyodide.toPy(urls), { deps: false });

  // For the `tools` package. It comes last, so that `encodingmatrix` is the installed wheel.
  pyodide.mountNodeFS("/source", fileURLToPath(new URL("../..", import.meta.url)));
  pyodide.pyimport("sys").path.append("/source");
  pyodide.pyimport("sys").dont_write_bytecode = true;
  pyodide.runPython(readFileSync(script, "utf8"), { filename: script });
} catch (error) {
  // Left uncaught, Node would print the runtime's one line of source, which is a megabyte long.
  console.error(error.message);
  process.exit(1);
}
