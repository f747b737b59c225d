"""Which source files and scripts may open a file, by its name, its suffix, its stem or its directory."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from ..file_types.readers import ANY_NAME
from ..file_types.references import FileReference
from .resolver import get_lowercase_basename


def get_name_keys(path: str) -> tuple[str, str]:
    """Get the names by which a reference can match `path`: its basename and "*.suffix"."""
    basename = get_lowercase_basename(path)
    return basename, f"*{posixpath.splitext(basename)[1]}"


class ReaderIndex:
    """Maps a relation and a name to the files that have such a reference."""

    def __init__(self) -> None:
        self._origins_by_key: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._keys_by_origin: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)

    def add_reference(self, origin: str, reference: FileReference) -> None:
        key = reference.relation, get_lowercase_basename(reference.target)
        self._origins_by_key[key].append(origin)
        self._keys_by_origin[origin].append(key)

    def get_keys(self, origin: str) -> list[tuple[str, str]]:
        """Get the relation and the name of each reference of `origin`."""
        return self._keys_by_origin.get(origin, [])

    def get_origins(self, key: tuple[str, str]) -> list[str]:
        """Get the files that have the reference `key`, which is a relation and a name."""
        return self._origins_by_key.get(key, [])

    def iter_keys(
        self, path: str, *, is_partial_name_enough: bool, is_any_name_enough: bool
    ) -> Iterator[tuple[str, str]]:
        """Iterate over the keys of the references that may denote `path`, most specific first."""
        keys = [(relation, name) for name in get_name_keys(path) for relation in ("reads", "fetches")]
        if is_partial_name_enough:
            *directories, basename = path.lower().split("/")
            keys += (("mentions", word) for word in (posixpath.splitext(basename)[0], *directories))
        if is_any_name_enough:
            keys.append(("reads", ANY_NAME))
        return filter(self._origins_by_key.__contains__, keys)
