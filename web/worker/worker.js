// The Python worker. It receives RPC requests and files, and responds with JSON and the content of downloads.

import { release } from "../release.js";
import { bootPyodide, getMemoryBytes, loadArchive } from "./boot.js";
import { loadDetectors } from "./detectors.js";

/** @import { NamedFile, WorkerMessage } from "../types" */

// Long enough for the request for a file that was dropped during startup to arrive before the warm-up begins.
const WARM_UP_DELAY_MS = 100;

/** @param {WorkerMessage} message */
const sendMessage = (message) => postMessage(message);

/**
 * Return the last line of the message of `error`, which omits any Python traceback.
 * @param {unknown} error
 */
function summarizeError(error) {
  return (error instanceof Error ? error.message : String(error)).trim().split("\n").pop() ?? "";
}

/** @type {NamedFile[]} */
let files = [];
/** @type {Blob[]} */
let outputBlobs = [];

/** Implements the Host protocol of web_api/host.py. */
const host = {
  get_file_count: () => files.length,
  get_file_name: (/** @type {number} */ index) => files[index].name,
  get_file_size: (/** @type {number} */ index) => files[index].file.size,
  get_modified_time: (/** @type {number} */ index) => files[index].file.lastModified / 1000,
  /**
   * @param {number} index
   * @param {number} start
   * @param {number} end
   */
  read_range(index, start, end) {
    try {
      return new Uint8Array(new FileReaderSync().readAsArrayBuffer(files[index].file.slice(start, end)));
    } catch {
      return undefined;
    }
  },
  /** @param {import("pyodide/ffi").PyBuffer} bytes */
  write_output(bytes) {
    outputBlobs.push(new Blob([bytes.toJs()]));
  },
  /** @type {unknown} */
  lol_html: undefined,
  /** @type {unknown} */
  detectors: undefined,
};

/** @param {string} path */
const resolveAssetUrl = (path) => new URL(`../${path}`, import.meta.url).href;

/**
 * The loader of each third-party Wasm library. Any other library name denotes an archive of Python modules.
 * @type {Record<string, (pyodide: import("pyodide").PyodideAPI) => Promise<void>>}
 */
const WASM_LOADERS = {
  async "lol-html"() {
    const lolHtml = await import(resolveAssetUrl("lol-html/html_rewriter.js"));
    const { setWasmExports } = await import(resolveAssetUrl("lol-html/asyncify.js"));
    setWasmExports(await lolHtml.default(resolveAssetUrl("lol-html/html_rewriter_bg.wasm")));
    host.lol_html = lolHtml.HTMLRewriter;
  },
  async detectors() {
    host.detectors = await loadDetectors((fileName) =>
      WebAssembly.compileStreaming(fetch(resolveAssetUrl(`detectors/${fileName}`))),
    );
  },
  async brotli(pyodide) {
    const brotli = await import(resolveAssetUrl("brotli/brotli_dec_wasm.js"));
    await brotli.default();
    pyodide.registerJsModule("brotli_dec_wasm", { BrotliDecStream: brotli.BrotliDecStream });
  },
};

/** Acquire a Web Lock that is released only when this worker terminates, and return its name. */
async function acquireLifetimeLock() {
  const lockName = `encodingmatrix worker ${Math.random()}`;
  await new Promise((resolve) => {
    // The inner promise never settles: its executor only resolves the outer one.
    if (navigator.locks) navigator.locks.request(lockName, () => new Promise(resolve)).catch(resolve);
    else resolve(undefined);
  });
  return lockName;
}

async function startWorker() {
  const pyodide = await bootPyodide((fraction) => sendMessage({ type: "progress", fraction }));
  const workerModule = pyodide.pyimport("encodingmatrix.web_api.worker");
  const pythonWorker = workerModule.start_worker(host, JSON.stringify(release.lateModules));

  /**
   * Call `method` and return its JSON response. Python cannot await a download, so it responds with the name of a
   * missing library, and the call is retried after that is loaded.
   * @param {string} method
   * @param {object} args
   * @returns {Promise<string>}
   */
  async function callPython(method, args) {
    for (;;) {
      const json = pythonWorker.handle_request(method, JSON.stringify(args));
      if (!json.startsWith('{"missingLibrary"')) return json;
      const { missingLibrary } = JSON.parse(json);
      try {
        await (WASM_LOADERS[missingLibrary]?.(pyodide) ?? loadArchive(pyodide, missingLibrary));
        pythonWorker.mark_loaded(missingLibrary);
      } catch (error) {
        const message = `A part of the web app (${missingLibrary}) could not be downloaded: ${summarizeError(error)}.`;
        return JSON.stringify({ inputError: `${message} Check the connection, or reload, and try again.` });
      }
    }
  }

  let hasReceivedRequest = false;
  async function warmUp() {
    if (hasReceivedRequest) return;
    const { result: hasMoreSteps } = JSON.parse(await callPython("warm_up", {}));
    if (hasMoreSteps) setTimeout(warmUp, WARM_UP_DELAY_MS);
  }
  setTimeout(warmUp, WARM_UP_DELAY_MS);

  self.onmessage = async ({ data: request }) => {
    hasReceivedRequest = true;
    files = request.files ?? files;
    try {
      const json = await callPython(request.method, request.args);
      const blob = outputBlobs.length > 0 ? new Blob(outputBlobs) : undefined;
      outputBlobs = [];
      sendMessage({ type: "response", id: request.id, json, blob, memoryBytes: getMemoryBytes(pyodide) });
    } catch (error) {
      // handle_request catches every Python exception, so this is a fatal error of the runtime.
      sendMessage({ type: "fatal", cause: summarizeError(error) });
    }
  };
}

Promise.all([acquireLifetimeLock(), startWorker()]).then(
  ([lockName]) => sendMessage({ type: "ready", lockName }),
  (error) => sendMessage({ type: "fatal", cause: summarizeError(error) }),
);
