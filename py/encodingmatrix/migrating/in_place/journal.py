"""The journal of one in-place run: a header line, then one JSON record per line, each written before its effect."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...limits import InputError

ValueT = TypeVar("ValueT")

JOURNAL_VERSION = 1
JOURNAL_FILE_NAME = "journal.jsonl"
# A real record has at most two paths, or the header's list of arguments.
_MAX_RECORD_BYTES = 64 * 1024 * 1024
_MAX_MTIME_NS = 2**63 - 1
_DIGEST_PATTERN = re.compile(r"[0-9a-f]{64}")


class Replacement(NamedTuple):
    """The content of `path` changes. Each digest is a SHA-256, or None if the file does not exist on that side.

    `number` is the index of `path` in the journal's `staged_paths`. `mtime_ns` is that of the original.
    """

    number: int
    path: Path
    old_digest: str | None
    new_digest: str | None
    mtime_ns: int


class Rename(NamedTuple):
    """The file or directory `path` gets the name `new_name`, in the same directory."""

    path: Path
    new_name: str

    @property
    def new_path(self) -> Path:
        return self.path.with_name(self.new_name)


@dataclass
class Journal:
    """A run whose journal and backups are in `directory`. It applies `replacements`, then `renames`, each in order.

    `roots` are its resolved path arguments. A path in `staged_paths` may have temporary files beside it.
    """

    directory: Path
    roots: list[Path]
    working_directory: Path
    has_backups: bool
    is_undo: bool
    staged_paths: list[Path] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    renames: list[Rename] = field(default_factory=list)
    states: set[str] = field(default_factory=set)
    """Any of "applying", "committed" and "undone", which are reached in that order."""

    @property
    def changes(self) -> list[Replacement | Rename]:
        return [*self.replacements, *self.renames]

    def get_backup_path(self, number: int) -> Path:
        """Get the path of the original of staged file `number`, in the state directory."""
        return self.directory / f"{number}.orig"

    def get_temporary_path(self, number: int, role: str) -> Path:
        """Get the path beside staged file `number` that holds its "new" or its "old" content, according to `role`."""
        return self.staged_paths[number].with_name(f".encodingmatrix-{self.directory.name}-{number}-{role}.tmp")

    def get_final_path(self, path: Path) -> Path:
        """Get the path that the original `path` has after all renames. Call this only once those are recorded."""
        if not self.renames:
            return path
        ancestors = (*reversed(path.parents), path)
        return Path(path.anchor, *(self._new_names.get(ancestor, ancestor.name) for ancestor in ancestors[1:]))

    @cached_property
    def _new_names(self) -> dict[Path, str]:
        return dict(self.renames)

    def build_header(self) -> dict[str, Any]:
        return {
            "version": JOURNAL_VERSION,
            "roots": list(map(str, self.roots)),
            "working_directory": str(self.working_directory),
            "has_backups": self.has_backups,
            "is_undo": self.is_undo,
        }

    def apply_record(self, record: dict[str, Any]) -> None:
        """Add `record` to this object. Raise ValueError if it is invalid."""
        match record.get("type"):
            case "stage":
                self.staged_paths.append(_parse_file_path(record.get("path")))
            case "replace":
                self.replacements.append(self._parse_replacement(record))
            case "rename":
                new_name = _require_type(record.get("new_name"), str)
                if new_name in ("", ".", "..") or "\0" in new_name or os.path.basename(new_name) != new_name:  # noqa: PTH119
                    raise ValueError(f"{new_name!r:.100} is not a file name")
                os.fsencode(new_name)
                self.renames.append(Rename(_parse_file_path(record.get("path")), new_name))
            case "applying" | "committed" | "undone" as state:
                self.states.add(state)
            case record_type:
                raise ValueError(f"the record type {record_type!r:.100} is unknown")

    def _parse_replacement(self, record: dict[str, Any]) -> Replacement:
        number, mtime_ns = _require_type(record.get("number"), int), _require_type(record.get("mtime_ns"), int)
        if not 0 <= number < len(self.staged_paths) or abs(mtime_ns) > _MAX_MTIME_NS:
            raise ValueError(f"number={number} or mtime_ns={mtime_ns} is out of range")
        old_digest, new_digest = (_parse_digest(record.get(key)) for key in ("old_sha256", "new_sha256"))
        return Replacement(number, self.staged_paths[number], old_digest, new_digest, mtime_ns)


def append_record(directory: Path, record: dict[str, Any], *, sync: bool = False) -> None:
    """Append `record` to the journal in `directory`. With `sync`, the journal then survives a power failure."""
    descriptor = os.open(directory / JOURNAL_FILE_NAME, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    with open(descriptor, "ab") as file:  # noqa: PTH123
        file.write(f"{json.dumps(record)}\n".encode())
        file.flush()
        if sync:
            os.fsync(descriptor)


def load_journal(directory: Path) -> Journal | None:
    """Load the journal in `directory`, or return None if it has no header yet. Raise InputError if it is corrupt."""
    path = directory / JOURNAL_FILE_NAME
    try:
        records = _iter_records(path)
        if (header := next(records, None)) is None:
            return None
        if (version := header.get("version")) != JOURNAL_VERSION:
            raise InputError(
                f"{path} has version {version!r:.100}, expected {JOURNAL_VERSION}. Use the release that wrote it."
            )
        journal = Journal(
            directory,
            [_parse_path(root) for root in _require_type(header.get("roots"), list)],
            _parse_path(header.get("working_directory")),
            _require_type(header.get("has_backups"), bool),
            _require_type(header.get("is_undo"), bool),
        )
        if not journal.roots:
            raise ValueError("it has no roots")
        for record in records:
            journal.apply_record(record)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"The journal {path} is corrupt: {error}.") from None
    return journal


def _iter_records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        # A last line without a newline was being written when the process died, so it had no effect.
        while (line := file.readline(_MAX_RECORD_BYTES)).endswith(b"\n"):
            yield _require_type(json.loads(line), dict)


def _require_type(value: object, expected_type: type[ValueT]) -> ValueT:
    if not isinstance(value, expected_type):
        raise ValueError(f"expected a {expected_type.__name__}, got {value!r:.100}")
    return value


def _parse_path(value: object) -> Path:
    path = Path(_require_type(value, str))
    if not path.is_absolute() or ".." in path.parts or b"\0" in os.fsencode(path):
        raise ValueError(f"{value!r:.100} is not a normalized absolute path")
    return path


def _parse_file_path(value: object) -> Path:
    if not (path := _parse_path(value)).name:
        raise ValueError(f"{value!r:.100} has no file name")
    return path


def _parse_digest(value: object) -> str | None:
    if value is not None and not (isinstance(value, str) and _DIGEST_PATTERN.fullmatch(value)):
        raise ValueError(f"{value!r:.100} is not a SHA-256 digest")
    return value
