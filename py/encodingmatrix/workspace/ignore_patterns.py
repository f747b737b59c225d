"""Matching paths against `exclude` patterns and .gitignore files."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..lazy import compile_lazily
from ..limits import InputError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# pathspec's regex backtracks at each asterisk, so its time is exponential in their number.
_MAX_WILDCARDS = 10
_ESCAPE_OR_ASTERISKS = compile_lazily(r"(?P<escape>\\.)|(?:(?<![^/])|(?<=\A!))(?P<component>\*\*)\**+(?![^/ ])|\*++")


class PatternSet(NamedTuple):
    """Patterns in .gitignore syntax, relative to the absolute path `base_directory`."""

    base_directory: str
    patterns: tuple[str, ...]

    def match_path(self, path: str, is_directory: bool) -> bool | None:
        """Check whether the last pattern that matches the absolute `path` ignores it, or None if none matches."""
        prefix = self.base_directory.rstrip(os.sep) + os.sep
        if _ignores_case(self.base_directory):
            prefix, path, patterns = prefix.lower(), path.lower(), _lower_patterns(self.patterns)
        else:
            patterns = self.patterns
        if not path.startswith(prefix):
            return None
        relative_path = path.removeprefix(prefix) + ("/" if is_directory else "")
        return _compile_patterns(patterns).check_file(relative_path).include


@lru_cache(maxsize=256)
def _ignores_case(directory: str) -> bool:
    """Check whether the volume of `directory` compares names without regard to case, as git's core.ignorecase does."""
    path = Path(directory)
    if path.name == path.name.swapcase():
        return os.name == "nt"
    try:
        return path.samefile(path.with_name(path.name.swapcase()))
    except OSError:
        return False


@lru_cache(maxsize=64)
def _lower_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    # Lowering a range such as [Z-a] makes it invalid.
    return tuple(pattern.lower() if _is_valid_pattern(pattern.lower()) else pattern for pattern in patterns)


def is_ignored(pattern_sets: Sequence[PatternSet], path: str, *, is_directory: bool) -> bool:
    """Check whether `pattern_sets` ignore the absolute `path`. Later sets take precedence."""
    matches = (pattern_set.match_path(path, is_directory) for pattern_set in reversed(pattern_sets))
    return next((match for match in matches if match is not None), False)


@lru_cache(maxsize=1024)
def build_exclude_patterns(exclude: tuple[tuple[str, str], ...], walk_root: str | None) -> list[PatternSet]:
    """Group the (base directory, pattern) pairs of `exclude` by base directory.

    A pair with an empty base directory came from the caller, not from a configuration file. Its pattern may be
    absolute, relative to `walk_root`, or relative to the working directory, so it is added for each of those.
    """
    patterns_by_directory: dict[str, list[str]] = {}
    for base_directory, raw_pattern in exclude:
        pattern = raw_pattern.replace(os.sep, "/")
        pattern = pattern[1:] if pattern.startswith("./") else pattern
        if not _is_valid_pattern(pattern):
            raise InputError(
                f"The pattern “{raw_pattern}” is not valid .gitignore syntax, or has over {_MAX_WILDCARDS} wildcards."
            )
        anchor, drive = Path(raw_pattern).anchor, Path(raw_pattern).drive
        for directory in [base_directory] if base_directory else filter(None, (anchor, walk_root, str(Path.cwd()))):
            relative_pattern = pattern.removeprefix(drive) if directory == anchor else pattern
            patterns_by_directory.setdefault(directory, []).append(relative_pattern)
    return [PatternSet(directory, tuple(patterns)) for directory, patterns in patterns_by_directory.items()]


def load_gitignore(directory: str) -> list[PatternSet]:
    """Load the patterns of .git/info/exclude and .gitignore in `directory`.

    Unreadable files and invalid lines are skipped, as git does.
    """
    pattern_sets = []
    for file in Path(directory, ".git", "info", "exclude"), Path(directory, ".gitignore"):
        if os.path.isfile(file) and os.access(file, os.R_OK):  # noqa: PTH113 - never raises.
            lines = file.read_bytes().decode("utf-8-sig", "surrogateescape").splitlines()
            patterns = tuple(line for line in lines if line and not line.startswith("#") and _is_valid_pattern(line))
            if patterns:
                pattern_sets.append(PatternSet(directory, patterns))
    return pattern_sets


def load_parent_gitignores(directory: str) -> list[PatternSet]:
    """Load the patterns of the ancestors of `directory`, up to the repository root or else the working directory.

    The result is empty if they ignore `directory` or all of its content: a caller who names an ignored directory,
    such as a built site, asks for all of it.
    """
    path = Path(directory)
    repository_roots = (parent for parent in (path, *path.parents) if os.path.exists(parent / ".git"))  # noqa: PTH110
    root = next(repository_roots, Path.cwd())
    ancestors = (parent for parent in reversed(path.parents) if parent.is_relative_to(root))
    pattern_sets = [pattern_set for parent in ancestors for pattern_set in load_gitignore(str(parent))]
    # No file is named NUL, so only a wildcard such as "_site/*" matches this child.
    ignores_all_children = is_ignored(pattern_sets, str(path / "\0"), is_directory=False)
    return [] if ignores_all_children or is_ignored(pattern_sets, directory, is_directory=True) else pattern_sets


def _is_valid_pattern(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    if sum(not match["escape"] for match in _ESCAPE_OR_ASTERISKS.finditer(pattern)) > _MAX_WILDCARDS:
        return False
    try:
        GitIgnoreSpec.from_lines([_collapse_asterisks(pattern)])
    except Exception:  # pathspec raises its own error type, or re.error for the regex that it generates.
        return False
    return True


@lru_cache(maxsize=1024)
def _compile_patterns(patterns: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(map(_collapse_asterisks, patterns))


def _collapse_asterisks(pattern: str) -> str:
    """Reduce each run of asterisks to "**" if it is a whole path component, and else to "*", which git takes it for."""
    return _ESCAPE_OR_ASTERISKS.sub(
        lambda match: match["component"] or match[0][: 2 if match["escape"] else 1], pattern
    )
