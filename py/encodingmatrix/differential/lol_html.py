"""Cross-checks the start tags of the byte view against those that the lol-html library finds."""

from array import array
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from itertools import islice
from types import SimpleNamespace
from typing import Any

from ..decoding import HIGH_BYTES
from ..limits import require_document_bytes
from ..markup import TokenIndex
from ..plurals import format_count
from ..span import Span
from .divergence import MAX_NAME_LENGTH
from .results import Sighting

_MAX_LISTED_ELEMENTS = 20
_MAX_EXCERPT_BYTES = 256
_SUMMARY_SUBJECT = "lol-html "
# Neither the native nor the Wasm build accepts an encoding, and both reject invalid UTF-8. A tilde is a safe
# substitute for a high byte, because it is never syntax and cannot start a tag name.
_HIGH_BYTE_TO_TILDE = bytes.maketrans(HIGH_BYTES, b"~" * len(HIGH_BYTES))

RewriterFactory = Callable[[Callable[[Sized], None]], Any]


@dataclass(frozen=True, slots=True)
class Witness:
    """The result of the cross-check.

    `elements` counts the elements that both tokenizers find. `only_byte_view` and `only_lol_html` list those that
    only one of them finds, and `left_out` counts those omitted from the lists. If lol-html aborted on
    ambiguous markup, `gave_up` is its message, and nothing from the offset `gave_up_at` onwards was compared.
    """

    agrees: bool
    summary: str
    elements: int
    only_byte_view: tuple[Sighting, ...]
    only_lol_html: tuple[Sighting, ...]
    left_out: int
    gave_up: str | None
    gave_up_at: int | None

    @property
    def statement(self) -> str:
        """`summary` without the leading "lol-html "."""
        return self.summary.removeprefix(_SUMMARY_SUBJECT)


def witness(data: bytes, rewriter: RewriterFactory | None = None) -> Witness:
    """Compare the elements that lol-html finds in `data` with those of the byte view.

    `rewriter` creates an HTMLRewriter from an output sink. The default is python-lolhtml's, from the `witness` extra.
    """
    data = require_document_bytes(data)
    lol_html_offsets, abort_message, end = _run_lol_html(
        data.translate(_HIGH_BYTE_TO_TILDE), rewriter or _import_native_rewriter()
    )
    tokens = TokenIndex(data).iter_raw_tokens()
    byte_view_offsets = array("I", (token.start for token in tokens if token.kind == "start" and token.start < end))
    missed = array("I", _subtract_sorted(byte_view_offsets, lol_html_offsets))
    extra = array("I", _subtract_sorted(lol_html_offsets, byte_view_offsets))
    common_count = len(byte_view_offsets) - len(missed)
    statement = f"finds the same {format_count(common_count, 'element')} at the same offsets"
    if missed or extra:
        statement = (
            f"misses {len(missed):,} of the byte view's {len(byte_view_offsets):,} elements, "
            f"and finds {len(extra):,} others"
        )
    if abort_message:
        statement = f"gave up after byte {end:,}, calling the markup ambiguous. Up to there, it {statement}"
    listed_missed, listed_extra = (
        tuple(_build_sighting(data, offset) for offset in islice(offsets, _MAX_LISTED_ELEMENTS))
        for offsets in (missed, extra)
    )
    return Witness(
        agrees=not (missed or extra or abort_message),
        summary=f"{_SUMMARY_SUBJECT}{statement}.",
        elements=common_count,
        only_byte_view=listed_missed,
        only_lol_html=listed_extra,
        left_out=len(missed) + len(extra) - len(listed_missed) - len(listed_extra),
        gave_up=abort_message,
        gave_up_at=end if abort_message else None,
    )


def _import_native_rewriter() -> RewriterFactory:
    try:
        from lolhtml import HTMLRewriter
    except ModuleNotFoundError as error:
        error.add_note("witness() requires python-lolhtml. Install the “witness” extra.")
        raise
    return HTMLRewriter  # type: ignore[return-value]


def _run_lol_html(data: bytes, create_rewriter: RewriterFactory) -> tuple["array[int]", str | None, int]:
    """Return the offsets of lol-html's start tags, its message if it aborted, and the end of the range it parsed."""
    # lol-html reports no offsets, but when an element handler runs, it has written all the bytes before the element.
    offsets, written_size = array("I"), 0

    def count_output(chunk: Sized) -> None:
        nonlocal written_size
        written_size += len(chunk)

    rewriter = create_rewriter(count_output)
    rewriter.on("*", SimpleNamespace(element=lambda _: offsets.append(written_size)))
    try:
        rewriter.write(data)
        rewriter.end()
    except Exception as error:  # The native and Wasm builds raise different exception types.
        if "ambigu" not in str(error).lower():
            raise
        return offsets, " ".join(str(error).split("\n\n")[0].split()), offsets[-1] + 1 if offsets else 0
    return offsets, None, len(data)


def _subtract_sorted(offsets: "array[int]", excluded_offsets: "array[int]") -> Iterator[int]:
    """Generate the `offsets` that are not in `excluded_offsets`. Both must be in ascending order."""
    remaining, excluded = iter(excluded_offsets), -1
    for offset in offsets:
        while excluded < offset:
            excluded = next(remaining, 1 << 32)
        if excluded != offset:
            yield offset


def _build_sighting(data: bytes, offset: int) -> Sighting:
    """Build the start tag at `offset`, tokenized without context because the byte view may not have a tag there."""
    excerpt_index = TokenIndex(data[offset : offset + _MAX_EXCERPT_BYTES] + b">")
    tag = excerpt_index.get_raw_token_at(0)
    name = excerpt_index.get_name(tag._replace(kind="start"))[:MAX_NAME_LENGTH]
    return Sighting(name, None, Span(offset, min(offset + tag.end, len(data))))
