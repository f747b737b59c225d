// Starts Pyodide. py/tools/site/pyodide_internals.py lists the private Pyodide APIs that this file relies on.

import { release } from "../release.js";

const RUNTIME_URL = new URL(`../../${release.runtime}/`, import.meta.url).href;
const LIBRARY_DIRECTORY = "/library";
const PROGRESS_STEP_COUNT = 25;

/**
 * Fetch and decompress an archive. Its extension is not .gz, because some servers send such files with
 * Content-Encoding: gzip, and the browser would then decompress them first.
 * @param {string} name
 */
async function fetchArchive(name) {
  const response = await fetch(new URL(`../python/${name}.bin`, import.meta.url));
  if (!response.ok) throw new Error(`${name}.bin: HTTP ${response.status}`);
  const decompressed = new Response(response.body?.pipeThrough(new DecompressionStream("gzip")));
  return new Uint8Array(await decompressed.arrayBuffer());
}

/**
 * @param {Uint8Array} archive See write_archive in py/tools/site/pack.py.
 * @param {any} fileSystem
 */
function extractArchive(archive, fileSystem) {
  let offset = archive.indexOf("\n".charCodeAt(0)) + 1;
  for (const [path, size] of JSON.parse(new TextDecoder().decode(archive.subarray(0, offset)))) {
    fileSystem.mkdirTree(`${LIBRARY_DIRECTORY}/${path}`.replace(/[^/]*$/, ""));
    fileSystem.writeFile(`${LIBRARY_DIRECTORY}/${path}`, archive.subarray(offset, offset + size));
    offset += size;
  }
}

/**
 * Wrap `fetch` and `WebAssembly.instantiateStreaming` until `restore` is called. Pyodide reports no progress, and hangs
 * if its Wasm fails to download; `failure` rejects in that case.
 * @param {(fraction: number) => void} onProgress
 * @returns {{failure: Promise<never>, restore: () => void}}
 */
function watchDownloads(onProgress) {
  const { fetch: originalFetch } = self;
  const { instantiateStreaming } = WebAssembly;
  let receivedBytes = 0;
  const getProgressStep = () => Math.floor((PROGRESS_STEP_COUNT * receivedBytes) / release.bootBytes);
  /** @param {Response} response */
  async function trackProgress(response) {
    if (!response.ok || !response.body) throw new Error(`${response.url.split("/").pop()}: HTTP ${response.status}`);
    const reader = response.clone().body?.getReader();
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      const previousStep = getProgressStep();
      receivedBytes += chunk.value.length;
      if (getProgressStep() > previousStep) onProgress(getProgressStep() / PROGRESS_STEP_COUNT);
    }
  }
  return {
    failure: new Promise((_, reject) => {
      self.fetch = (...args) => {
        const response = originalFetch(...args);
        response.then(trackProgress).catch(reject);
        return response;
      };
      WebAssembly.instantiateStreaming = (...args) => {
        const instance = instantiateStreaming(...args);
        instance.catch(reject);
        return instance;
      };
    }),
    restore() {
      self.fetch = originalFetch;
      WebAssembly.instantiateStreaming = instantiateStreaming;
    },
  };
}

/** @returns {Promise<import("pyodide").PyodideAPI>} */
async function loadRuntime() {
  const archive = fetchArchive("startup");
  const startPyodide = (/** @type {typeof import("pyodide")} */ { loadPyodide }) =>
    loadPyodide({
      indexURL: RUNTIME_URL,
      lockFileContents: release.lockFile,
      // The startup archive replaces Pyodide's standard library.
      stdLibURL: "data:,",
      env: { PYTHONPATH: LIBRARY_DIRECTORY, PYTHONDONTWRITEBYTECODE: "1" },
      fsInit: async (fileSystem) => extractArchive(await archive, fileSystem),
    });
  // pyodide.asm.mjs is preloaded, because Pyodide requests it only after pyodide.mjs has run.
  const [pyodide] = await Promise.all([
    import(`${RUNTIME_URL}pyodide.mjs`).then(startPyodide),
    import(`${RUNTIME_URL}pyodide.asm.mjs`),
    archive,
  ]);
  return pyodide;
}

/** @param {(fraction: number) => void} onProgress */
export async function bootPyodide(onProgress) {
  const downloads = watchDownloads(onProgress);
  try {
    return await Promise.race([loadRuntime(), downloads.failure]);
  } finally {
    downloads.restore();
  }
}

/**
 * @param {import("pyodide").PyodideAPI} pyodide
 * @param {string} name
 */
export async function loadArchive(pyodide, name) {
  extractArchive(await fetchArchive(name), pyodide.FS);
}

/** @param {any} pyodide */
export const getMemoryBytes = (pyodide) => pyodide._module.HEAPU8.length;
