"""The result types of a repair, and the edits that produce it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..span import Span

TASK_CODES = (
    "suspected-left",
    "header-must-change",
    "forms-change",
    "linked-files-change",
    "reader-must-change",
    "line-to-check",
    "mojibake-not-searched",
    "line-counts-bytes",
)


@dataclass(frozen=True, slots=True)
class Change:
    """One entry in the log of a repair: an applied edit, or a task.

    `span` counts bytes of the original document, and is None if the change concerns the whole file or lies outside
    it. `before` and `after` are excerpts, truncated for display.
    """

    code: str
    message: str
    span: Span | None = None
    before: str = ""
    after: str = ""


@dataclass(frozen=True, slots=True)
class Doubt:
    """A reason to review a repair before using it."""

    code: Literal["unsure-guess", "revealed-markup", "lost-bytes", "partial-capture", "would-break"]
    message: str


@dataclass(frozen=True, slots=True)
class Repair:
    """The repaired document in UTF-8, with its changes. `encoding` is the one that the original was decoded with."""

    data: bytes = field(repr=False)
    changes: tuple[Change, ...]
    changes_left_out: int
    encoding: str
    doubts: tuple[Doubt, ...]

    @property
    def tasks(self) -> tuple[Change, ...]:
        """The changes that the user must make, because they cannot be applied to the file."""
        return tuple(change for change in self.changes if change.code in TASK_CODES)

    @property
    def sure(self) -> bool:
        """Whether the repair needs no review."""
        return all(doubt.code == "lost-bytes" for doubt in self.doubts)

    @property
    def lossless(self) -> bool:
        """Whether the repair replaced no bytes by U+FFFD."""
        return all(doubt.code != "lost-bytes" for doubt in self.doubts)


class Edit(NamedTuple):
    """A replacement of the bytes from `start` to `end` in the UTF-8 text that it is applied to."""

    start: int
    end: int
    replacement: bytes
    code: str
    message: str
