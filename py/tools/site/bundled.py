"""Imports the start-up modules from one file, since Pyodide's file system is slow.

This module runs inside Pyodide before the bundle is available, so it can import only built-in modules.
"""

import marshal
import sys
from _frozen_importlib import ModuleSpec

BUNDLE_FILE_NAME = "bundled.marshal.zst"


class BundleImporter:
    """A meta path finder and loader. `modules` holds the path and marshalled code of each module, by name."""

    def __init__(self, directory: str, modules: dict[str, tuple[str, bytes]]) -> None:
        self._directory, self._modules = directory, modules

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        origin = f"{self._directory}/{self._modules[name][0]}"
        spec = ModuleSpec(name, self, origin=origin)  # type: ignore[arg-type]
        spec.has_location = True
        if origin.endswith("/__init__.pyc"):
            spec.submodule_search_locations = [origin.rpartition("/")[0]]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: object) -> None:
        exec(marshal.loads(self._modules[vars(module)["__name__"]][1]), vars(module))


def install_importer() -> None:
    directory = __file__.rpartition("/")[0]
    with open(f"{directory}/{BUNDLE_FILE_NAME}", "rb") as file:  # noqa: PTH123 (pathlib is in the bundle)
        data = __import__("_zstd").ZstdDecompressor().decompress(file.read())
    sys.meta_path.insert(0, BundleImporter(directory, marshal.loads(data)))
