"""The private parts of Pyodide that the web app depends on. Check each before upgrading Pyodide.

Here:

- RUNTIME_FILES: which files it loads, and under which names.
- STUB_MODULES: the modules that it imports to start, and the names that it takes from them.
- PYODIDE_CORE_PREFIX: the package whose docstrings its C core reads.

In web/worker/boot.js:

- It starts with an empty `stdLibURL`, if PYTHONPATH has a standard library by the end of `fsInit`.
- It accepts a lock file that has only `info`.
- It gets its Wasm by the global `fetch` and `WebAssembly.instantiateStreaming`, which `watchDownloads` wraps.
- `pyodide._module.HEAPU8` is its memory.

In bundled.py: before `sitecustomize`, its CPython imports from files only the `UNBUNDLED_MODULES` of pack.py,
and `_zstd` is built in.

In pack.py: its standard library is the one zip file on `sys.path`.
"""

CHECKED_VERSION = "314.0.8"

RUNTIME_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
PYODIDE_CORE_PREFIX = "_pyodide/"
# Half of what Pyodide imports is for an event loop and a package loader, and the web app uses neither.
STUB_MODULES = {
    "asyncio.py": b"ensure_future = get_event_loop = None",
    "pyodide/webloop.py": b"def _initialize_event_loop(): pass",
    "pyodide/_package_loader.py": (
        b"import pathlib; SITE_PACKAGES = DSO_DIR = pathlib.Path('/lib')\ndef init_loaded_packages(): pass"
    ),
}
# The modules that only the stubbed modules would import.
EVENT_LOOP_MODULES = {"asyncio", "concurrent", "logging", "selectors", "signal", "socket", "ssl", "subprocess"}
PACKAGE_LOADER_MODULES = {"bz2", "compression", "lzma", "random", "shutil", "tempfile", "threading", "zipfile"}
