"""Builds the step for an encoding label in a header, a meta tag or an XML declaration, and parses the header."""

import re
from collections.abc import Iterator

from ..decoding import UTF_16, Encoding, normalize_label
from ..file_types import parse_content_type
from ..lazy import compile_lazily
from ..span import Span
from .verdict import DeclarationProblem, EncodingSource, Step

# A problem code, and the clause that follows "but" in the step's reason.
DeclarationDefect = tuple[DeclarationProblem, str]

MAX_LABEL_LENGTH = 60
_ANY_CHARSET = compile_lazily(r"""(?<![a-z])charset\s*+[=:]\s*+["']?([^\s;,"']++)""", re.IGNORECASE)
_SUBJECT_BY_SOURCE = {"header": "The Content-Type header", "meta": "The meta tag", "xml": "The XML declaration"}


def _resolve_declared_label(source: EncodingSource, label: str) -> Encoding | None:
    """Determine the encoding that browsers use for `label` in `source`.

    An in-document declaration was parsed as ASCII, so the document cannot be UTF-16 even if `label` says so.
    """
    encoding = normalize_label(label)
    if source != "header" and encoding in UTF_16:
        return Encoding.UTF_8
    return Encoding.WINDOWS_1252 if source == "meta" and encoding is Encoding.X_USER_DEFINED else encoding


def build_declaration_step(
    source: EncodingSource,
    label: str,
    span: Span | None = None,
    label_span: Span | None = None,
    defect: DeclarationDefect | None = None,
) -> Step:
    """Build the step for `label`: "ignored" if it is unknown or has a `defect`, and otherwise "won"."""
    encoding, truncated_label = _resolve_declared_label(source, label), label[:MAX_LABEL_LENGTH]
    reason = f"{_SUBJECT_BY_SOURCE[source]} says “{truncated_label}”"
    if not encoding and not defect:
        defect = "unknown-label", "browsers know no encoding by that name"
    if defect:
        return Step(
            source, "ignored", f"{reason}, but {defect[1]}.", encoding, truncated_label, span, label_span, defect[0]
        )
    if encoding is Encoding.REPLACEMENT:
        reason += ", which browsers refuse to decode: the whole page becomes one replacement character"
    elif encoding is not normalize_label(label):
        reason += f", which browsers replace with {encoding} in this place"
    elif encoding and encoding.lower() != label.strip().lower():
        reason += f", which means {encoding}"
    return Step(source, "won", f"{reason}.", encoding, truncated_label, span, label_span)


def iter_header_steps(content_type: str | None, transport_encoding: str | None) -> Iterator[Step]:
    """Yield the step for the charset that browsers use, and an ignored step for each malformed or duplicate one."""
    charset = transport_encoding or parse_content_type(content_type).charset
    if charset is not None:
        yield build_declaration_step("header", charset)
    labels = list(dict.fromkeys(_ANY_CHARSET.findall(content_type or "")))
    if labels and charset is None:
        explanation = "browsers cannot find it there: the form is “type/subtype; charset=label”"
        yield build_declaration_step("header", labels[-1], defect=("malformed", explanation))
    elif charset is not None and len(labels) > 1:
        explanation = f"it names several charsets and browsers take “{charset[:MAX_LABEL_LENGTH]}”"
        ignored_labels = (label for label in labels if label.lower() != charset.strip("\"' ").lower())
        yield from (
            build_declaration_step("header", label, defect=("duplicate", explanation)) for label in ignored_labels
        )
