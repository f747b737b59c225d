"""Lazy loading of libraries that the web app downloads only when they are first imported."""

import sys


class LibraryNotLoaded(BaseException):
    """Raised with the name of a library that the worker must load before it retries the request.

    It derives from BaseException so that `except Exception` handlers for corrupt input do not catch it.
    """


class LazyModuleFinder:
    """A meta path finder. It is the last in `sys.meta_path`, so it is consulted only for missing modules."""

    def __init__(self, archive_by_module: dict[str, str]) -> None:
        self._archive_by_module = archive_by_module
        self._loaded_archives: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        archive = self._archive_by_module.get(name)
        if archive and archive not in self._loaded_archives:
            raise LibraryNotLoaded(archive)

    def mark_loaded(self, archive: str) -> None:
        self._loaded_archives.add(archive)
        # importlib.invalidate_caches() would import a large part of the standard library.
        sys.path_importer_cache.clear()
