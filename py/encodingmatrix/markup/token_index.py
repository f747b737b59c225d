"""A sparse, lazily built index from byte offsets to HTML tokens.

The index stores no tokens. It partitions the document into segments, and stores two parallel arrays:

- `_segment_bounds`, an `array("I")` of ascending offsets. Segment i is `data[bounds[i]:bounds[i + 1]]`.
- `_segment_types`, a `bytearray` with one index into `_SEGMENT_TYPES` for each segment.

A segment is either a single token (raw text, a CDATA section, or the text of an SVG script or style), or a run of up to
about 48 markup tokens and the text between them. A run starts in the tokenizer's data state, so the `TOKEN` pattern can
tokenize it again without any context. To look up an offset, bisect the bounds and tokenize that one segment. The arrays
take 5 bytes for each segment, and are extended only as far as the queries so far have required.

In HTML content, one regular expression match skips an entire run. Inside `<svg>` and `<math>`, tokenization depends on
the tree, so each tag is applied to an `OpenElementStack`, subject to a step budget.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

from ..lazy import compile_lazily
from ..span import Span
from .character_references import resolve_references
from .grammar import (
    ATTRIBUTE,
    END_SLASH_GROUP,
    KIND_BY_GROUP,
    NAME,
    RAW_TEXT_ELEMENTS,
    TAG_CLOSE_GROUP,
    TAG_NAME_GROUP,
    TOKEN,
    TRAILING_SEPARATOR_GROUP,
    build_token_run_pattern,
    compile_raw_text_pattern,
)
from .open_elements import OpenElementStack, UnknownAncestorsError
from .tokens import Attribute, RawToken, Token

CODE_ELEMENTS = ("script", "style")
MAX_COMPARED_NAMES = 256

_TOKENS_PER_SEGMENT = 48
# In a segment up to this size, rescanning for one token is faster than building and caching all of its tokens.
_MAX_RESCAN_BYTES = 8192
_SCAN_AHEAD_BYTES = 2048
_MAX_CACHED_TAG_BYTES = 100
_MAX_CACHED_TAGS = 4096
_BASE_STEP_BUDGET = 50_000
_BYTES_PER_STEP = 32
_HTML_TOKEN_RUN = compile_lazily(
    build_token_run_pattern(*RAW_TEXT_ELEMENTS, "svg", "math", max_tokens=_TOKENS_PER_SEGMENT), re.DOTALL
)
# The only constructs that are tokenized differently in foreign content than in HTML content.
_TREE_DEPENDENT_SYNTAX = compile_lazily(rb"<(?:!\[CDATA\[|(?i:%s))" % "|".join(RAW_TEXT_ELEMENTS).encode())
# Each possible (kind, parent) of a segment.
_SEGMENT_TYPES = (
    ("tokens", ""),
    *(("text", parent) for parent in RAW_TEXT_ELEMENTS),
    *(("cdata", parent) for parent in ("", *CODE_ELEMENTS)),
)
_SEGMENT_TYPE_INDEXES = {segment_type: index for index, segment_type in enumerate(_SEGMENT_TYPES)}
_NAME_FOLDING = {0: 0xFFFD} | {letter: letter + 32 for letter in range(65, 91)}
_HIGH_BYTE_TO_PRIVATE_USE = {byte: 0xF700 + byte for byte in range(0x80, 0x100)}
# tuple.__new__ bypasses the NamedTuple constructors, which are slower because they are written in Python.
_make_raw_token: Callable[[tuple[str, int, int, str]], RawToken] = partial(tuple.__new__, RawToken)
_make_span: Callable[[tuple[int, int]], Span] = partial(tuple.__new__, Span)
_make_attribute: Callable[[tuple[str, Span, Span]], Attribute] = partial(tuple.__new__, Attribute)


def fold_name(name: str) -> str:
    """Normalize a tag or attribute `name` as the tokenizer does: lower-case ASCII letters, and map NUL to U+FFFD."""
    return name.translate(_NAME_FOLDING)


def compute_step_budget(data: bytes) -> int:
    """Return how many tokens of `data` one pass may process individually.

    Real pages stay below the budget. It bounds the running time on denser input.
    """
    return _BASE_STEP_BUDGET + len(data) // _BYTES_PER_STEP


def _get_token_fields(match: re.Match[bytes]) -> tuple[str, int, int, str]:
    """Get the fields of the `RawToken` for a `match` of `TOKEN`."""
    start, end = match.span()
    kind = "end" if match[END_SLASH_GROUP] and match[TAG_CLOSE_GROUP] else KIND_BY_GROUP[match.lastindex or 0]
    return kind, start, end, ""


class TokenIndex:
    """Random access to the tokens of `data`, in which only ASCII bytes can be syntax.

    `decode_range(start, end)` returns the text of a non-ASCII name. By default each byte is a distinct character. It
    affects tokenization, because in foreign content the effect of an end tag depends on which names are equal.

    At most `step_budget` markup tokens are processed with tree construction. After that, `is_budget_exhausted` is set
    and the remainder is tokenized as HTML content.
    """

    def __init__(
        self, data: bytes, decode_range: Callable[[int, int], str] | None = None, step_budget: int | None = None
    ) -> None:
        self.data = data
        self.remaining_steps = compute_step_budget(data) if step_budget is None else step_budget
        self.is_budget_exhausted = False
        # The first span of each non-ASCII tag name that tree construction has compared so far.
        # A length of MAX_COMPARED_NAMES + 1 means that further names may have been omitted.
        self.compared_names: dict[bytes, Span] = {}
        self._decode_range = decode_range
        self._segment_bounds = array("I", [0])
        self._segment_types = bytearray()

        # Caches: the last segment tokenized and its tokens; the last token looked up and its segment; tag names.
        self._last_tokenized: tuple[RawToken | None, tuple[RawToken, ...]] = None, ()
        self._last_lookup = (RawToken("tokens", 0, 0),) * 2
        self._names_by_tag: dict[bytes, tuple[str | None, tuple[str, ...]]] = {}

        # Scanner state. `_foreign_stack` is the stack in use inside `<svg>` or `<math>`, and None elsewhere.
        # `_document_stack` has all the elements that are open at `_document_stack_offset`, and is advanced on demand.
        self._foreign_stack: OpenElementStack | None = None
        self._document_stack = OpenElementStack(is_partial=False)
        self._document_stack_offset = 0
        self._token_run_pattern = _HTML_TOKEN_RUN
        self._next_tree_dependent_offset = -1

    def iter_segments(self, offset: int = 0) -> Iterator[RawToken]:
        """Yield the segments, starting with the one that contains `offset`. A run of tokens has the kind "tokens"."""
        bounds, size = self._segment_bounds, len(self.data)
        self._extend_index(offset + 1)
        index = bisect_right(bounds, offset) - 1
        while (start := bounds[index]) < size:
            if index == len(self._segment_types):
                self._extend_index(start + 1)
            kind, parent = _SEGMENT_TYPES[self._segment_types[index]]
            index += 1
            yield RawToken(kind, start, bounds[index], parent)

    def find_segments(self, kind: str, parent: str) -> Iterator[RawToken]:
        """Generate the segments that have this `kind` and `parent`, extending the index incrementally."""
        bounds, types = self._segment_bounds, self._segment_types
        next_index = 0
        while next_index < len(types) or bounds[-1] < len(self.data):
            self._extend_index(bounds[next_index] + _SCAN_AHEAD_BYTES)
            index = types.find(_SEGMENT_TYPE_INDEXES[kind, parent], next_index)
            next_index = len(types) if index < 0 else index + 1
            if index >= 0:
                yield RawToken(kind, bounds[index], bounds[index + 1], parent)

    def tokenize_segment(self, segment: RawToken) -> tuple[RawToken, ...]:
        """Return the tokens of `segment`. The most recent result is cached."""
        if segment.kind != "tokens":
            return (segment,)
        if self._last_tokenized[0] != segment:
            fields = map(_get_token_fields, TOKEN.finditer(self.data, segment.start, segment.end))
            self._last_tokenized = segment, tuple(map(_make_raw_token, fields))
        return self._last_tokenized[1]

    def iter_raw_tokens(self, offset: int = 0) -> Iterator[RawToken]:
        """Iterate over the tokens, starting with the one that contains `offset`. They cover the data without gaps."""
        for segment in self.iter_segments(offset):
            for token in self.tokenize_segment(segment):
                if token.end > offset:
                    yield token

    def get_raw_token_at(self, offset: int) -> RawToken:
        """Get the token that contains `offset`. Calls with ascending offsets are fastest."""
        last_token, segment = self._last_lookup
        if last_token.start <= offset < last_token.end:
            return last_token
        if not (can_resume := last_token.end <= offset < segment.end):
            segment = next(self.iter_segments(offset))
        if segment.kind != "tokens" or segment.end - segment.start > _MAX_RESCAN_BYTES:
            tokens = self.tokenize_segment(segment)
            token = tokens[bisect_right(tokens, offset, key=attrgetter("end"))]
        else:
            for match in TOKEN.finditer(self.data, last_token.end if can_resume else segment.start, segment.end):
                if match.end() > offset:
                    break
            token = _make_raw_token(_get_token_fields(match))
        self._last_lookup = token, segment
        return token

    def build_token(self, raw_token: RawToken) -> Token:
        """Return `raw_token` with its name and attribute names decoded."""
        kind, start, end, _ = raw_token
        if kind not in ("start", "end", "doctype"):
            return Token(kind, start, end)
        if not (names := self._names_by_tag.get(tag := self.data[start:end])):
            name, *attribute_names = (self._decode_name(*span) for span in self.iter_name_spans(raw_token))
            names = name or None, tuple(attribute_names)
            if len(tag) <= _MAX_CACHED_TAG_BYTES and len(self._names_by_tag) < _MAX_CACHED_TAGS and tag.isascii():
                self._names_by_tag[tag] = names
        return Token(kind, start, end, *names)

    def get_name(self, token: RawToken) -> str:
        """Get the lower-case name of a tag or doctype, or "" for any other `token`."""
        match = NAME.match(self.data, token.start) if token.kind in ("start", "end", "doctype") else None
        return self._decode_name(*match.span(match.lastindex or 0)) if match else ""

    def iter_name_spans(self, token: RawToken) -> Iterator[tuple[int, int]]:
        """Iterate over the span of the name of a tag or doctype, then the spans of the tag's attribute names."""
        if token.kind in ("start", "end", "doctype") and (name_match := NAME.match(self.data, token.start)):
            yield name_match.span(name_match.lastindex or 0)
            if token.kind != "doctype":
                yield from (match.span(1) for match in self._iter_attribute_matches(name_match.end()))

    def iter_attributes(self, token: RawToken) -> Iterator[Attribute]:
        """Iterate over the attributes of a tag in source order, including duplicates."""
        if token.kind in ("start", "end") and (name_match := NAME.match(self.data, token.start)):
            for match in self._iter_attribute_matches(name_match.end()):
                start, end = match.span(2) if match.lastindex == 2 else (match.end(), match.end())
                if start < end and self.data[start] in b"\"'":
                    start, end = start + 1, end - 1
                name_span = _make_span(match.span(1))
                yield _make_attribute((self._decode_name(*name_span), name_span, _make_span((start, end))))

    def _iter_attribute_matches(self, offset: int) -> Iterator[re.Match[bytes]]:
        while match := ATTRIBUTE.match(self.data, offset):
            yield match
            offset = match.end()

    def _decode_name(self, start: int, end: int) -> str:
        name = self.data[start:end]
        if name.isascii():
            return name.lower().decode().replace("\0", "\ufffd")
        if self._decode_range:
            return fold_name(self._decode_range(start, end))
        return fold_name(name.decode("latin-1").translate(_HIGH_BYTE_TO_PRIVATE_USE))

    def _extend_index(self, min_end: int) -> None:
        """Append segments until they cover `data[:min_end]`."""
        min_end = min(min_end, len(self.data))
        while (offset := self._segment_bounds[-1]) < min_end:
            if not self._foreign_stack:
                end = self._token_run_pattern.match(self.data, offset).end()  # type: ignore[union-attr]
                if end > offset:
                    self._append_segment(end)
                else:
                    self._scan_state_changing_tag(offset)
            elif self._should_track_tree(offset):
                self._scan_foreign_content(offset, self._foreign_stack)
            else:
                # Tokenize the remainder as HTML content: the new pattern does not stop at `<svg>` or `<math>`.
                self._foreign_stack = None
                pattern = build_token_run_pattern(*RAW_TEXT_ELEMENTS, max_tokens=_TOKENS_PER_SEGMENT)
                self._token_run_pattern = re.compile(pattern, re.DOTALL)

    def _should_track_tree(self, offset: int) -> bool:
        """Check whether tree-dependent syntax follows `offset` and steps remain. Updates `is_budget_exhausted`."""
        if offset > self._next_tree_dependent_offset:
            if not (match := _TREE_DEPENDENT_SYNTAX.search(self.data, offset)):
                return False
            self._next_tree_dependent_offset = match.start()
        self.is_budget_exhausted = self.remaining_steps <= 0
        return not self.is_budget_exhausted

    def _append_segment(self, end: int, kind: str = "tokens", parent: str = "") -> None:
        """Append a segment from the end of the index to `end`, unless it would be empty."""
        if end > self._segment_bounds[-1]:
            self._segment_bounds.append(end)
            self._segment_types.append(_SEGMENT_TYPE_INDEXES[kind, parent])

    def _append_raw_text(self, element: str, start: int) -> None:
        """End the pending run at `start`, and append the content of the raw text `element` that begins there."""
        self._append_segment(start)
        end = compile_raw_text_pattern(element).match(self.data, start).end()  # type: ignore[union-attr]
        self._append_segment(end, "text", element)

    def _scan_state_changing_tag(self, offset: int) -> None:
        """Handle the start tag at `offset`, which begins either raw text or foreign content."""
        tag = TOKEN.match(self.data, offset)
        assert tag
        if (name := tag[TAG_NAME_GROUP].lower().decode()) in RAW_TEXT_ELEMENTS:
            self._append_raw_text(name, tag.end())
        else:
            self._foreign_stack = OpenElementStack(is_partial=True)

    def _scan_foreign_content(self, offset: int, stack: OpenElementStack) -> None:
        """Index up to `_TOKENS_PER_SEGMENT` tokens from `offset`, stopping when the `<svg>` or `<math>` closes."""
        data = self.data
        for _ in range(_TOKENS_PER_SEGMENT):
            if not (match := TOKEN.match(data, offset)):
                break
            if match.lastindex == TAG_CLOSE_GROUP:
                try:
                    raw_text_element = self._apply_tag(match, stack)
                except UnknownAncestorsError:
                    # The next call retries this tag with the complete stack.
                    self._append_segment(offset)
                    self._foreign_stack = self._advance_document_stack(offset)
                    return
                offset = match.end()
                if raw_text_element:
                    self._append_raw_text(raw_text_element, offset)
                    offset = self._segment_bounds[-1]
                if not stack.current.is_in_foreign_element:
                    self._foreign_stack = None
                    break
            else:
                offset = self._scan_foreign_non_tag(match, stack)
        self._append_segment(offset)
        if stack is self._document_stack:
            self._document_stack_offset = offset

    def _scan_foreign_non_tag(self, match: re.Match[bytes], stack: OpenElementStack) -> int:
        """Return the end of the token that starts at `match`. A CDATA section or code text gets a separate segment."""
        start, end = match.span()
        current = stack.current
        is_text = KIND_BY_GROUP[match.lastindex or 0] == "text"
        if not is_text:
            self.remaining_steps -= 1
        if current.namespace != "html":
            parent = current.name if current.name in CODE_ELEMENTS else ""
            if self.data.startswith(b"<![CDATA[", start):
                terminator_offset = self.data.find(b"]]>", start)
                end = terminator_offset + 3 if terminator_offset >= 0 else len(self.data)
                self._append_segment(start)
                self._append_segment(end, "cdata", parent)
            elif parent and is_text:
                self._append_segment(start)
                self._append_segment(end, "text", parent)
        return end

    def _advance_document_stack(self, offset: int) -> OpenElementStack:
        """Apply the tags before `offset` to the document stack, and return it.

        The HTML ancestors of foreign content rarely affect tokenization, so they are computed only on demand.
        """
        tokens = self.iter_raw_tokens(self._document_stack_offset)
        while self._document_stack_offset < offset and self.remaining_steps > 0:
            token = next(tokens)
            if token.kind in ("start", "end"):
                self._apply_tag(TOKEN.match(self.data, token.start), self._document_stack)  # type: ignore[arg-type]
            elif token.kind != "text":
                self.remaining_steps -= 1
            self._document_stack_offset = token.end
        return self._document_stack

    def _apply_tag(self, tag: re.Match[bytes], stack: OpenElementStack) -> str | None:
        """Apply `tag` to `stack`. Return the tag's name if raw text follows it, and None otherwise."""
        self.remaining_steps -= 1
        name = self._decode_name(*tag.span(TAG_NAME_GROUP))
        if not name.isascii() and len(self.compared_names) <= MAX_COMPARED_NAMES:
            self.compared_names.setdefault(tag[TAG_NAME_GROUP], Span(*tag.span(TAG_NAME_GROUP)))
        if tag[END_SLASH_GROUP]:
            stack.handle_end_tag(name)
            return None
        is_self_closing = tag[TRAILING_SEPARATOR_GROUP].endswith(b"/")
        is_html = stack.handle_start_tag(name, is_self_closing, partial(self._get_attribute_value, tag))
        return name if is_html and name in RAW_TEXT_ELEMENTS else None

    def _get_attribute_value(self, tag: re.Match[bytes], name: str) -> str | None:
        """Get the lower-case value of the first attribute `name` of `tag`, or None if there is none."""
        attributes = self.iter_attributes(RawToken("start", *tag.span()))
        span = next((attribute.value_span for attribute in attributes if attribute.name == name), None)
        return span and fold_name(resolve_references(self.data[span.start : span.end]))
