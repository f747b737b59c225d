"""The cached analysis of one document, which the findings, the report and the repair share."""

from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from .decoding import ASCII_COMPATIBLE, Encoding
from .decoding.codec import UTF_8, require_codec
from .detection import DetectionCache, DetectionHints, DetectionResult, EncodingPriors, TranscodedText, detect_encoding
from .detection.priors import build_priors, may_declare_encoding
from .file_types.classification import detect_file_type
from .file_types.dependents import find_first_dependents
from .file_types.registry import FileType, get_suffix
from .guessing import Guess
from .lazy import IMPORT_LOCK
from .sniffing import (
    DECLARED_SOURCES,
    BrowserChoice,
    Context,
    RawBytes,
    Step,
    Verdict,
    compute_browser_choices,
    compute_verdict,
)
from .sniffing.subresources import apply_file_type_rules, assume_actual_encoding
from .sources import Document
from .sources.served_bytes import reconstruct_served_document
from .span import Span
from .text_defects.defects import TextDefects

if TYPE_CHECKING:
    from .differential import Matrix, StructureComparator


def build_matrix(structure: "StructureComparator") -> "Matrix":
    """Build the encoding matrix. A repair needs none, so its package is imported on demand."""
    from . import differential

    return differential.build_matrix(structure)


class _DocumentCache:
    """Results that depend only on the document, shared by its analyses in all contexts."""

    def __init__(self, document: Document) -> None:
        # The closures capture locals, not `self`, so that there is no reference cycle to delay deallocation.
        self.document = document = reconstruct_served_document(document)
        self.raw = raw = RawBytes(document.data)
        self.detection_cache = DetectionCache(document.data, raw.guesser)
        is_served = document.content_type is not None
        self.get_file_type = lru_cache(1)(
            partial(detect_file_type, raw.token_index, document.innermost_name, is_served=is_served)
        )
        # This has at most one entry, because each holds a copy of the text.
        self.defects_by_key: dict[object, TextDefects] = {}

    @cached_property
    def structure(self) -> "StructureComparator":
        with IMPORT_LOCK:
            from .differential import StructureComparator

        raw = self.raw
        return StructureComparator(raw.token_index, lambda: raw.encoding_groups)

    @cached_property
    def matrix(self) -> "Matrix":
        return build_matrix(self.structure)


class Analysis:
    """A document as served in one context. Each property is computed on first access.

    `encoding` overrides detection, and `file_type` overrides the file type when the rest of a site reveals it.
    The attributes `context` and `verdict` always use the browser policy; `policy_verdict` uses the requested `policy`.
    A capture's Content-Type and URL are the defaults for `context`, and a file's name implies its media type.
    """

    def __init__(
        self,
        document: Document | _DocumentCache,
        context: Context | None = None,
        encoding: str | None = None,
        hints: DetectionHints | None = None,
        file_type: FileType | None = None,
    ) -> None:
        self._cache = document if isinstance(document, _DocumentCache) else _DocumentCache(document)
        self.document = document = self._cache.document
        self.raw = self._cache.raw
        self.hints = hints or DetectionHints()
        self.chosen_encoding = encoding
        context = context or Context()
        self.policy = context.policy
        if context.content_type is None and context.transport_encoding is None:
            context = replace(context, content_type=document.content_type)
        self.has_header = bool(context.content_type or context.transport_encoding)
        self._requested_context = context
        self._file_type_override = file_type
        # A document that has a media type or no file name is treated as a response to a browser, whatever it contains.
        self.is_file = document.content_type is None and bool(file_type or get_suffix(document.innermost_name))
        if self.is_file and not context.content_type and self.file_type.media_type != "text/html":
            charset = f"; charset={context.transport_encoding}" if context.transport_encoding else ""
            context = replace(context, content_type=self.file_type.media_type + charset, transport_encoding=None)
        self.context = replace(context, url=document.url if context.url is None else context.url, policy="browser")

    def with_context(
        self, context: Context, encoding: str | None = None, hints: DetectionHints | None = None
    ) -> "Analysis":
        """Return an analysis of the same document in `context`, reusing the context-independent results."""
        return Analysis(self._cache, context, encoding, hints or self.hints, self._file_type_override)

    def with_suspected_encoding(self) -> "Analysis":
        """Return an analysis that adopts `detection.suspected`, or this analysis if there is none."""
        if not self.detection.suspected:
            return self
        analysis = self.with_context(self._requested_context, self.chosen_encoding)
        analysis.detection = self.detection.suspected
        return analysis

    @cached_property
    def file_type(self) -> FileType:
        return self._file_type_override or self._cache.get_file_type(self._requested_context.content_type)

    @property
    def structure(self) -> "StructureComparator":
        return self._cache.structure

    @property
    def matrix(self) -> "Matrix":
        return self._cache.matrix

    @property
    def guesses(self) -> tuple[Guess, ...]:
        return self.raw.guess_all(self.context.url, None, self.priors.language)

    @cached_property
    def verdict(self) -> Verdict:
        """The encoding that consumers use. An undeclared file that is not a page is assumed to decode correctly."""
        verdict, codec, role = self._declared_verdict, self.detection.codec, self.file_type.role
        # Browsers never sniff a script or a style sheet, even a served one.
        has_unknown_reader = role == "linked" or (self.is_file and role != "page")
        is_unconstrained = has_unknown_reader and verdict.source not in DECLARED_SOURCES
        is_served_data = self.has_header and role == "data"
        if is_unconstrained and not is_served_data and codec.web_encoding and codec.code_unit_size == 1:
            return assume_actual_encoding(verdict, self.file_type, codec.web_encoding)
        return verdict if verdict.source in DECLARED_SOURCES else compute_verdict(self.raw, self.context)

    @cached_property
    def _declared_verdict(self) -> Verdict:
        """The result of sniffing without the prediction of the browsers' detectors."""
        verdict = compute_verdict(self.raw, self.context, skips_prediction=True)
        return apply_file_type_rules(verdict, self.raw, self.file_type, self.hints.loader_encodings)

    @cached_property
    def policy_verdict(self) -> Verdict:
        if self.policy == "browser":
            return self.verdict
        return compute_verdict(self.raw, replace(self.context, policy=self.policy))

    @cached_property
    def browser_choices(self) -> tuple[BrowserChoice, ...]:
        """The encoding that each browser chooses, with our guesser substituted for its detector."""
        return compute_browser_choices(self.raw, self.context)

    @cached_property
    def priors(self) -> EncodingPriors:
        is_web_type = self.file_type.syntax != "text" or self.file_type.role == "linked"
        has_markup_type = (self.is_file or self.has_header) and is_web_type
        has_charset = self.context.transport_encoding or "charset" in (self.context.content_type or "").lower()
        is_declarable = (
            self.is_file or has_charset or self.hints.loader_encodings or may_declare_encoding(self.raw.data)
        )
        verdict = self._declared_verdict if is_declarable else None
        return build_priors(self.raw.data, verdict, self.context.url, self.hints, has_markup_type=has_markup_type)

    @cached_property
    def detection(self) -> DetectionResult:
        chosen_codec = None if self.chosen_encoding is None else require_codec(self.chosen_encoding, self.raw.data)
        if self.document.already_decoded and not chosen_codec:
            return DetectionResult(UTF_8, "declared")
        detection = detect_encoding(self._cache.detection_cache, self.priors, chosen_codec)
        # The mojibake search decides on a second repair, when the declaration is gone, so it must also decide here.
        if detection.suspected and self._get_defects(detection).confirms_suspected_codec:
            return detection.suspected
        return detection

    @cached_property
    def defects(self) -> TextDefects:
        return self._get_defects(self.detection)

    def _get_defects(self, detection: DetectionResult) -> TextDefects:
        language = self.hints.language
        detection_key = detection.codec, detection.mixed_encoding, detection.basis == "chosen", not detection.suspected
        key = *detection_key, self.file_type.name, language
        defects_by_key = self._cache.defects_by_key
        if key not in defects_by_key:
            defects_by_key.clear()
            defects_by_key[key] = TextDefects(TranscodedText(self.raw, detection), detection, self.file_type, language)
        return defects_by_key[key]

    @property
    def transcoded(self) -> TranscodedText:
        return self.defects.transcoded

    @property
    def actual_encoding(self) -> str:
        return self.detection.codec.name

    @property
    def is_utf_8(self) -> bool:
        return self.detection.codec == UTF_8

    @property
    def is_page(self) -> bool:
        return self.file_type.is_page

    @property
    def is_declared(self) -> bool:
        return self.verdict.source in DECLARED_SOURCES

    @property
    def is_sniffed(self) -> bool:
        """Whether browsers choose the encoding with the sniffing algorithm for pages."""
        return self.verdict.source not in ("directive", "loader", "kind") and not self.is_utf_8_by_default

    @property
    def is_ascii(self) -> bool:
        """Whether every ASCII-compatible encoding produces the correct text."""
        return self.raw.is_ascii and self.detection.codec.is_ascii_compatible

    @property
    def can_be_relabelled(self) -> bool:
        """Whether changing only the declaration can make browsers decode the document correctly."""
        return self.detection.codec.web_encoding is not None and self.detection.codec.code_unit_size == 1

    @property
    def is_decodable(self) -> bool:
        """Whether one encoding that a page can declare decodes the entire document without an error."""
        return self.can_be_relabelled and not (self.detection.mixed_encoding or self.transcoded.error_count)

    @property
    def is_utf_8_by_default(self) -> bool:
        """Whether this is undeclared XML in UTF-8, the XML default. `verdict` assumes HTML without a media type."""
        return self.file_type.syntax == "xml" and self.is_utf_8 and not (self.is_declared or self.context.content_type)

    @cached_property
    def is_decoded_correctly(self) -> bool:
        return self.is_correct_encoding(self.verdict.encoding)

    @property
    def winning_step(self) -> Step:
        return next(step for step in self.verdict.steps if step.outcome == "won")

    @property
    def header_step(self) -> Step | None:
        return next(
            (step for step in self.verdict.steps if step.source == "header" and step.outcome in ("won", "lost")), None
        )

    @property
    def ignored_steps(self) -> list[Step]:
        return [step for step in self.verdict.steps if step.outcome == "ignored"]

    @cached_property
    def dependents(self) -> dict[str, Span]:
        """The first form and the first linked file that inherit the page's encoding and are affected if it changes."""
        is_html = self.file_type.syntax in ("html", "xhtml")
        if not is_html or self.verdict.encoding in (Encoding.UTF_8, Encoding.REPLACEMENT):
            return {}
        if self.detection.codec.is_ascii_compatible:
            # The original bytes are already tokenized.
            return find_first_dependents(self.raw.token_index)
        dependents = find_first_dependents(self.transcoded.token_index)
        return {name: self.to_original_span(*span) for name, span in dependents.items()}

    @property
    def recommended_label(self) -> str:
        """The label to declare: that of the actual encoding if relabelling suffices, and otherwise "utf-8"."""
        return self.actual_encoding.lower() if self.is_decodable and not self.is_ascii else "utf-8"

    def is_correct_encoding(self, encoding: Encoding | None) -> bool:
        """Check whether `encoding` decodes the document as its actual (or primary) encoding does."""
        actual = self.detection.codec.web_encoding
        if encoding is None or actual is None:
            return False
        if encoding is actual or (self.is_ascii and encoding in ASCII_COMPATIBLE):
            return True
        return self.raw.has_same_decoding(encoding, actual)

    def to_original_span(self, start: int, end: int) -> Span:
        """Convert a range of the transcoded text to a span of the original bytes."""
        return self.transcoded.to_original_span(start, end)
