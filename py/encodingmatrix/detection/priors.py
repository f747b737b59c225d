"""Prior evidence about an encoding: the document's declarations, the caller's hints and the rest of the site."""

from typing import TYPE_CHECKING, NamedTuple

from ..decoding import BOM_BY_ENCODING, Encoding, normalize_label
from ..decoding.codec import UTF_8, Codec, get_non_web_codec
from ..decoding.label_suggestions import suggest_label
from ..file_types.declared_language import find_declared_language
from ..lazy import compile_lazily

if TYPE_CHECKING:
    from ..sniffing import Step, Verdict

_TRUSTED_LOG_PRIOR = 7.0
_DECLARED_LOG_PRIOR = 5.5
_SITE_LOG_PRIOR = 3.5
_UNICODE_PREFIXES = (*BOM_BY_ENCODING.values(), b"<\0?\0", b"\0<\0?")
# The word before the label of a meta tag, an XML declaration or a directive, and the offset before which it occurs.
_DECLARATION_KEYWORDS = ((b"charset", None), (b"coding", 1024), (b"codepage", 1024))
_LABEL_START = compile_lazily(rb"""\s*+[=:"'(,&\\]""")
_MAX_KEYWORD_OCCURRENCES = 50
_HEAD_BYTES = 4096
_MARKUP_START = compile_lazily(rb"\s*+<(?:!--|[!?]?[A-Za-z][\w:-]*+[\s/>])")


class DetectionHints(NamedTuple):
    """Evidence from outside the document."""

    language: str | None = None
    loader_encodings: tuple[str, ...] = ()
    """The encodings of the pages that load this file."""
    site_encoding: str | None = None
    """The encoding of the rest of the site."""


class EncodingPriors(NamedTuple):
    """Declarations and hints, resolved to codecs."""

    declared: tuple[Codec, ...] = ()
    """The codecs that the author intended, including those with a misspelled label."""
    trusted: Codec | None = None
    """The declared codec that only strong evidence overrides."""
    site: Codec | None = None
    language: str | None = None
    url: str | None = None
    has_inline_declaration: bool = False
    is_web_page: bool = False
    """Whether the document is markup, for which an encoding that browsers lack needs strong evidence."""
    browser_encoding: Encoding | None = None
    """ISO-2022-JP if browsers decode the document with it."""
    among: frozenset[str] | None = None
    """The names of the only codecs to consider."""
    container_log_priors: tuple[tuple[str, float], ...] = ()
    """Log odds by codec name, for the encodings that the document's container usually has."""

    @property
    def declares_utf_8(self) -> bool:
        return UTF_8 in self.declared[:1]

    @property
    def candidates(self) -> tuple[Codec, ...]:
        return (*self.declared, self.site) if self.site else self.declared

    @property
    def log_prior_by_name(self) -> tuple[tuple[str, float], ...]:
        """The nonzero results of `get_log_prior`, by codec name."""
        return (*self.container_log_priors, *[(codec.name, self.get_log_prior(codec)) for codec in self.candidates])

    def allows(self, codec: Codec) -> bool:
        return self.among is None or codec.name in self.among

    def get_log_prior(self, codec: Codec) -> float:
        """Get the log odds that the declarations and hints add to `codec`."""
        if codec in self.declared:
            return _TRUSTED_LOG_PRIOR if codec == self.trusted else _DECLARED_LOG_PRIOR
        return _SITE_LOG_PRIOR if codec == self.site else 0


NO_PRIORS = EncodingPriors()


def build_priors(
    data: bytes, verdict: "Verdict | None", url: str | None, hints: DetectionHints, *, has_markup_type: bool = False
) -> EncodingPriors:
    """Combine the declarations in `verdict`, the `lang` attribute in `data` and `hints`.

    `verdict` may be None if there is no declaration. `has_markup_type` says that a name or a header marks it as markup,
    or as a script or style sheet that markup loads.
    """
    # Templates declare English regardless of the content, so English is not evidence.
    language = hints.language
    if not language and b"lang" in data[:_HEAD_BYTES].lower():
        language = find_declared_language(data, ignore_english=True)
    is_web_page = has_markup_type or bool(_MARKUP_START.match(data))
    site = _resolve_label(hints.site_encoding, data) if hints.site_encoding else None
    if verdict is None:
        return EncodingPriors(site=site, language=language, url=url, is_web_page=is_web_page)
    steps = sorted(filter(_is_intentional_declaration, verdict.steps), key=lambda step: step.outcome == "ignored")
    step_codecs = [_get_intended_codec(step, data) for step in steps]
    # Browsers decode an undeclared script or style sheet with the encoding of the page that loads it.
    loader_codecs = [_resolve_label(label, data) for label in hints.loader_encodings]
    declared = tuple(dict.fromkeys(filter(None, (*step_codecs, *loader_codecs))))
    if steps:
        # A codec that browsers lack can never win, but its declaration is still credible.
        is_trusted = steps[0].outcome == "won" or bool(step_codecs[0] and step_codecs[0].python_name)
    else:
        is_trusted = len(declared) == 1
    return EncodingPriors(
        declared=declared,
        trusted=declared[0] if is_trusted else None,
        site=site,
        language=language,
        url=url,
        has_inline_declaration=any(step.source in ("meta", "xml") and step.label for step in steps),
        is_web_page=is_web_page,
        browser_encoding=verdict.encoding if verdict.encoding is Encoding.ISO_2022_JP else None,
    )


def may_declare_encoding(data: bytes) -> bool:
    """Test whether sniffing could find a declaration in the unnamed document `data`, without sniffing it."""
    if data.startswith(_UNICODE_PREFIXES) or 0x1B in data:
        return True
    lowercase = data.lower()
    for keyword, end in _DECLARATION_KEYWORDS:
        offset = occurrence_count = 0
        while (offset := lowercase.find(keyword, offset, end)) >= 0:
            offset, occurrence_count = offset + len(keyword), occurrence_count + 1
            if occurrence_count > _MAX_KEYWORD_OCCURRENCES or _LABEL_START.match(data, offset):
                return True
    return False


def _is_intentional_declaration(step: "Step") -> bool:
    has_encoding = step.label is not None or (step.encoding is not None and step.source in ("bom", "xml"))
    return has_encoding and step.problem not in ("in-comment", "in-raw-text")


def _get_intended_codec(step: "Step", data: bytes) -> Codec | None:
    """Get the codec that `step` declares, even if browsers reject its label or the label is misspelled."""
    is_rejected = step.encoding in (None, Encoding.REPLACEMENT)
    if step.label and is_rejected and (codec := get_non_web_codec(step.label, data)):
        return codec
    encoding = step.encoding or suggest_label(step.label or "").encoding
    return Codec(encoding) if encoding else None


def _resolve_label(label: str, data: bytes) -> Codec | None:
    encoding = normalize_label(label)
    return get_non_web_codec(label, data) or (Codec(encoding) if encoding else None)
