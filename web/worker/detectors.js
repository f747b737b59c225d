// Bindings for the Wasm builds of the browsers' encoding detectors. sniffing/detectors.py supplies their arguments.

/** @typedef {Uint8Array | import("pyodide/ffi").PyBuffer & {length: number}} Bytes */

const utf8Decoder = new TextDecoder();
/** @param {string} string */
const encodeUtf8 = (string) => new TextEncoder().encode(string);
/** @type {(source: Bytes) => Uint8Array} */
const toUint8Array = (source) => (source instanceof Uint8Array ? source : source.toJs());

/**
 * Instantiate `module`. Wasm memory never shrinks, so each document gets its own instance, and nothing is freed.
 * @param {WebAssembly.Module} module
 * @param {string} allocatorName The export that allocates memory.
 */
function createInstance(module, allocatorName) {
  /** @type {Record<string, Record<string, () => never>>} */
  const imports = {};
  // Both modules import only error-reporting functions.
  for (const { module: moduleName, name } of WebAssembly.Module.imports(module)) {
    imports[moduleName] ??= {};
    imports[moduleName][name] = () => {
      throw new Error(`the detector aborted by calling ${moduleName}.${name}`);
    };
  }
  const wasm = /** @type {any} */ (new WebAssembly.Instance(module, imports).exports);
  /** @param {number} pointer */
  const getMemoryAt = (pointer) => new Uint8Array(wasm.memory.buffer, pointer);
  /**
   * Copy `source` into the instance's memory, and return its pointer.
   * @param {Bytes} source
   */
  function copyToWasm(source) {
    const bytes = toUint8Array(source);
    const pointer = wasm[allocatorName](bytes.length);
    getMemoryAt(pointer).set(bytes);
    return pointer;
  }
  return { wasm, getMemoryAt, copyToWasm };
}

/** @param {(fileName: string) => Promise<WebAssembly.Module>} compileModule */
export async function loadDetectors(compileModule) {
  const [chardetng, compactEncDet] = await Promise.all(["chardetng.wasm", "compact_enc_det.wasm"].map(compileModule));

  return {
    /**
     * Feed `data` to a new detector, and return its guess function. This calls the wasm-bindgen exports directly,
     * because the package's own bindings need a bundler.
     * @param {Bytes} data
     * @param {boolean} isEndOfStream
     */
    chardetng(data, isEndOfStream) {
      const { wasm, getMemoryAt, copyToWasm } = createInstance(chardetng, "__wbindgen_malloc");
      const detector = wasm.encodingdetector_new();
      wasm.encodingdetector_feed(detector, copyToWasm(data), data.length, isEndOfStream);
      /** @type {(tld: string, allowsUtf8: boolean) => string} */
      return (tld, allowsUtf8) => {
        const resultPointer = wasm.__wbindgen_add_to_stack_pointer(-16);
        const tldPointer = tld ? copyToWasm(encodeUtf8(tld)) : 0;
        wasm.encodingdetector_guess(resultPointer, detector, tldPointer, tld.length, allowsUtf8);
        const [namePointer, nameLength] = new Uint32Array(wasm.memory.buffer, resultPointer, 2);
        wasm.__wbindgen_add_to_stack_pointer(16);
        return utf8Decoder.decode(getMemoryAt(namePointer).subarray(0, nameLength));
      };
    },

    /**
     * Return the name of the detected encoding. See py/tools/site/compact_enc_det.cc.
     * @param {Bytes} data
     * @param {string} url
     * @param {string} language
     */
    compact_enc_det(data, url, language) {
      const { wasm, getMemoryAt, copyToWasm } = createInstance(compactEncDet, "malloc");
      wasm._initialize();
      const copyCString = (/** @type {string} */ string) => copyToWasm(encodeUtf8(`${string}\0`));
      const name = getMemoryAt(wasm.detect(copyToWasm(data), data.length, copyCString(url), copyCString(language)));
      return utf8Decoder.decode(name.subarray(0, name.indexOf(0)));
    },
  };
}
