"""A UTF-8 document as a source for the driver. Its segments lie between angle brackets, quotes and line breaks."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse, islice

from ..decoding import drop_ascii_segments
from ..file_types.registry import FileType
from ..file_types.syntax_context import SyntaxContext, SyntaxContextIndex
from ..lazy import compile_lazily
from .discovery import MAX_SEARCH_LENGTH
from .driver import TextSegment, WordContext
from .word_filter import build_word_sample, sample_evenly

# The syntax contexts whose text is natural language.
PROSE_CONTEXTS: tuple[SyntaxContext, ...] = ("prose", "quotation", "attribute")

_CHUNK_BYTES = 1 << 18
_MAX_ESCAPED_WORDS_PER_CHUNK = 64
_MAX_ESCAPED_WORD_SUFFIX_BYTES = 64
_MAX_ESCAPED_WORD_PREFIX_BYTES = 8
_MAX_LOOKBEHIND_BYTES = 512
_MAX_OCCURRENCES_PER_WORD = 8
_MAX_LOCATED_WORDS = 32
_MAX_CONTEXT_SAMPLE_LENGTH = 300
_MIN_PROGRAM_SAMPLE_WORDS = 10
_MAX_SAMPLED_RUNS = 4
_SAMPLE_WINDOW_COUNT = 16
_SEGMENTS_PER_WINDOW = 16

_SEGMENT_DELIMITERS = b'<>"\r\n'
# After "â€" or a misdecoded lead byte, a quote may be a straightened curly quote, and so the last byte of a character.
# It is a delimiter only if it ends a CSV, JSON or attribute value.
_STRAIGHTENED_QUOTE = rb'"(?:(?<=\xe2\x82\xac")|(?<=\xc3[\x82-\xb0]"))(?! *+(?:[,:;)}\]|#"\t\r\n>]|\Z))'
_SEGMENT = compile_lazily(
    rb'(?:[^<>"\r\n]{1,2048}+(?:%s[^<>"\r\n]{0,256}+){0,256}+)[^\0-/:-?]{0,4096}+[\x80-\xbf]*+' % _STRAIGHTENED_QUOTE
)
# In SQL an apostrophe is always syntax, and one line may have a million values.
_SQL_SEGMENT = compile_lazily(_SEGMENT.pattern.replace(b'[^<>"', b"[^'<>\""))
_LINE = compile_lazily(rb"[^\r\n]{1,2048}+[^\0- ]{0,4096}+[\x80-\xbf]*+")
_ISO_2022_JP_RUN = compile_lazily(rb"\$[B@](?:[!-~]{2}){1,400}?\x1b?\([BJ]")
_WORD_DELIMITER = compile_lazily(rb'[<>"\r\n ]')
_ACCENT_NAME = rb"(?:acute|grave|circ|tilde|uml|ring|cedil|slash)"
_LETTER_REFERENCE = rb"(?:[A-Za-z]%s|ETH|eth|times|[Aa][Ee]lig|#19[2-9]|#2[0-5][0-9]|#[xX][c-fC-F]\w);" % _ACCENT_NAME
# Mojibake in pure ASCII. As references: an accented letter before a symbol, four accented letters, or a surrogate.
# As \u escapes: an accented letter before another escape.
_ESCAPED_MOJIBAKE_PATTERNS = (
    compile_lazily(
        rb"&(?:%s(?:&(?!%s|[lg]t;|amp;|quot;|rsquo;|#39;)|(?:&%s){3})|#(?:5[56]\d{3}|[xX][dD][89abAB]\w\w);&)"
        % ((_LETTER_REFERENCE,) * 3)
    ),
    compile_lazily(rb"\\u00[c-fC-F]\w\\u"),
)
_NON_ASCII_LETTER = compile_lazily(r"[^\0-\x7f\W]")
# A table for `bytes.translate`.
_NON_WORD_TO_SPACE = re.sub(rb"[^\w&#;?@-~\x80-\xff]", b" ", bytes(range(256)))


class DocumentSource:
    """The UTF-8 document `data` as a `TextSource`."""

    def __init__(self, data: bytes, syntax_contexts: SyntaxContextIndex, file_type: FileType) -> None:
        self.data = data
        self.syntax_contexts = syntax_contexts
        self.file_type = file_type
        # The bytes of ISO-2022-JP include quotes and angle brackets, so it is sought only where those are no syntax.
        self.has_iso_2022_jp = file_type.name == "text" and bool(_ISO_2022_JP_RUN.search(data))
        self._segment_pattern = _SQL_SEGMENT if file_type.name == "sql" else _LINE if self.has_iso_2022_jp else _SEGMENT

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def is_one_run(self) -> bool:
        """Whether the document has no markup, quotes or inner line breaks."""
        return not re.search(b"[%s]" % _SEGMENT_DELIMITERS, self.data.rstrip())

    def iter_chunks(self) -> Iterator["_DocumentChunk"]:
        start = 0
        while start < len(self.data):
            last_segment = self._segment_pattern.match(self.data, start + _CHUNK_BYTES)
            end = last_segment.end() if last_segment else start + _CHUNK_BYTES
            yield _DocumentChunk(self, start, end)
            start = end

    def iter_segments(self, start: int = 0) -> Iterator[TextSegment]:
        """Iterate over the segments from offset `start` that have non-ASCII text or escaped mojibake."""
        for match in self._segment_pattern.finditer(self.data, start):
            raw = match[0]
            is_escaped = (b";&" in raw or b"\\u" in raw) and any(
                pattern.search(raw) for pattern in _ESCAPED_MOJIBAKE_PATTERNS
            )
            if is_escaped or not raw.isascii() or (self.has_iso_2022_jp and _ISO_2022_JP_RUN.search(raw)):
                yield TextSegment(*match.span(), raw.decode())

    def find_enclosing_segment(self, offset: int) -> TextSegment:
        """Find the segment around `offset`. If no delimiter is near, it starts at a word boundary."""
        data, window_start = self.data, max(offset - _MAX_LOOKBEHIND_BYTES, 0)
        delimiters = _SEGMENT_DELIMITERS + b"'" if self._segment_pattern is _SQL_SEGMENT else _SEGMENT_DELIMITERS
        start = max(data.rfind(delimiter, window_start, offset) for delimiter in delimiters) + 1
        if window_start and not start:
            start = data.find(b" ", window_start, offset) + 1 or offset
        end = match.end() if (match := self._segment_pattern.match(data, start)) else start
        return TextSegment(start, end, data[start:end].decode(errors="ignore"))

    def sample_segments(self) -> list[str]:
        return [segment.text for segment in self.sampled_segments]

    @cached_property
    def sampled_segments(self) -> list[TextSegment]:
        """The first segments of each of several equal windows, which in a short document are all segments."""
        data = self.data
        segment_by_start: dict[int, TextSegment] = {}
        previous_end = 0
        for window in range(_SAMPLE_WINDOW_COUNT):
            start = window_start = max(len(data) * window // _SAMPLE_WINDOW_COUNT, previous_end)
            if window_start:
                start = delimiter.end() if (delimiter := _WORD_DELIMITER.search(data, window_start)) else len(data)
            for segment in islice(self.iter_segments(start), _SEGMENTS_PER_WINDOW):
                segment_by_start[segment.start], previous_end = segment, segment.end
            if previous_end < window_start or previous_end == len(data):
                break
        return list(segment_by_start.values())


class _DocumentChunk:
    """The bytes of `source` from `start` to `end` as a `Chunk`."""

    def __init__(self, source: DocumentSource, start: int, end: int) -> None:
        self._source, self._start, self._end = source, start, end
        self.words = _extract_words(source.data[start:end])
        runs = _ISO_2022_JP_RUN.finditer(source.data, start, end) if source.has_iso_2022_jp else ()
        self.unfiltered_segments = [
            " ".join(run[0].decode() for run in islice(runs, _MAX_SAMPLED_RUNS))[:MAX_SEARCH_LENGTH]
        ]

    def find_context(self, word: str) -> WordContext | None:
        """Find the longest of the first segments that have `word` in prose, or else the first that has it at all."""
        occurrences = list(islice(self._iter_occurrences(word), _MAX_OCCURRENCES_PER_WORD))
        if texts := [text for offset, text in occurrences if self._is_prose(offset)]:
            return WordContext(max(texts, key=len), is_prose=True)
        return WordContext(occurrences[0][1], is_prose=False) if occurrences else None

    def build_sample(self, words: list[str]) -> str:
        """Build the `words` that occur in prose: with the rest of their segments, if those are short."""
        first_occurrences = {
            word: occurrence
            for word in sample_evenly(words, _MAX_LOCATED_WORDS)
            for occurrence in islice(self._iter_occurrences(word), 1)
        }
        # A program has no prose, but may have been misdecoded as a whole.
        includes_code = self._source.file_type.is_program and len(words) >= _MIN_PROGRAM_SAMPLE_WORDS
        context_by_word = {
            word: text for word, (offset, text) in first_occurrences.items() if includes_code or self._is_prose(offset)
        }
        # The ASCII words of a segment help identify the language, but other non-ASCII letters may be correct text.
        letters = {*"".join(words)}
        contexts = (text for text in context_by_word.values() if letters.issuperset(_NON_ASCII_LETTER.findall(text)))
        # A repeated word is no additional evidence.
        sample = "".join(dict.fromkeys(re.findall("[^ ]+ *", " ".join(contexts))))
        return sample if 0 < len(sample) <= _MAX_CONTEXT_SAMPLE_LENGTH else build_word_sample(list(context_by_word))

    def _is_prose(self, offset: int) -> bool:
        return self._source.syntax_contexts.get_context_at(offset) in PROSE_CONTEXTS

    def _iter_occurrences(self, word: str) -> Iterator[tuple[int, str]]:
        """Yield the offset of `word` and the text of the enclosing segment, once for each segment that has it."""
        data, encoded_word, search_start = self._source.data, word.encode(), self._start
        while (offset := data.find(encoded_word, search_start, self._end)) >= 0:
            segment = self._source.find_enclosing_segment(offset)
            yield offset, segment.text
            search_start = max(segment.end, offset + len(encoded_word))


def _extract_words(data: bytes) -> list[str]:
    """Extract the distinct non-ASCII words in `data`, and then the words that contain escaped mojibake."""
    non_ascii_data = b"" if data.isascii() else drop_ascii_segments(data)
    words = list(dict.fromkeys(filterfalse(bytes.isascii, non_ascii_data.translate(_NON_WORD_TO_SPACE).split())))
    for pattern in _ESCAPED_MOJIBAKE_PATTERNS:
        for match in islice(pattern.finditer(data), _MAX_ESCAPED_WORDS_PER_CHUNK):
            prefix = data[max(match.start() - _MAX_ESCAPED_WORD_PREFIX_BYTES, 0) : match.start()]
            suffix = data[match.start() : match.end() + _MAX_ESCAPED_WORD_SUFFIX_BYTES]
            words.append(
                prefix.translate(_NON_WORD_TO_SPACE).rpartition(b" ")[2]
                + suffix.translate(_NON_WORD_TO_SPACE).partition(b" ")[0]
            )
    return b" ".join(words).decode(errors="ignore").split(" ") if words else []
