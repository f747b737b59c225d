"""The view models of parser differentials and of the lol-html cross-check."""

from collections.abc import Sequence
from typing import TypedDict

from ..decoding import ASCII_COMPATIBLE, ASCII_INCOMPATIBLE, Encoding, iter_characters
from ..differential import Difference, ScriptDifference, SeenToken, Sighting
from ..differential.lol_html import Witness
from ..markup import CODE_ELEMENTS
from ..reporting.report import Report
from ..rules import Severity, get_severity_rank
from ..span import Span
from .styled_text import StyledText, Tone, build_styled_text, decode_styled_text, escape_control_characters, format_hex

_FILTER_TITLE = "A filter that reads bytes sees"
_BROWSER_TITLE = "A browser using {} sees"
_ENCODING_IN_USE = "the encoding that browsers use for this page"
_ENCODING_COUNT_EXPLANATION = "Those are the 36 of the web’s 40 encodings that read ASCII bytes as ASCII."
_LOL_HTML_EXPLANATION = "lol-html is Cloudflare’s HTML rewriter. It finds tags in the bytes, without decoding them."
_TOKEN_KIND_LABELS = {"start": "tag", "end": "end tag", "cdata": "CDATA"}
_CODE_CONTEXT_BYTES = 24
_MAX_TOKEN_LENGTH = 100
# Every document that has a tag differs in these encodings.
_ALWAYS_DIFFERING_ENCODINGS = frozenset({Encoding.UTF_16BE, Encoding.UTF_16LE, Encoding.REPLACEMENT})

# One parser's tokens at a difference, and the markup that only it finds.
_ParserResult = tuple[Sequence[SeenToken], Sequence[Sighting]]


class TokenView(TypedDict):
    kind: str
    text: StyledText
    isUnmatched: bool
    """Whether this is markup that the other stream lacks, or text that contains such markup of the other stream."""


class TokenStreamView(TypedDict):
    """The tokens that one parser, a byte-level filter or a browser, produces at a difference."""

    title: str
    tokens: list[TokenView]
    exclusiveNames: list[str]
    """The elements and attributes that only this parser finds."""


class DifferenceView(TypedDict):
    severity: Severity
    encodings: Sequence[Encoding]
    message: str
    span: Span
    hex: str
    streams: list[TokenStreamView]
    isCollapsed: bool


class StructureView(TypedDict):
    tone: Tone
    headline: str
    details: str
    differences: list[DifferenceView]


class DisagreementView(TypedDict):
    text: str
    span: Span


class CrossCheckView(TypedDict):
    tone: Tone
    headline: str
    explanation: str
    disagreements: list[DisagreementView]


def build_structure_view(data: bytes, report: Report) -> StructureView:
    matrix = report.matrix
    views = [_build_markup_difference_view(report, difference) for difference in matrix.differences]
    views += [_build_script_difference_view(data, report, difference) for difference in matrix.script_differences]
    views += [_build_disguised_name_view(data, report, sighting) for sighting in matrix.disguised_names]
    views.sort(key=lambda view: get_severity_rank(view["severity"]))
    tone: Tone = views[0]["severity"] if views else "note"
    if tone == "note" and report.verdict.encoding in (*matrix.structure_unknown, *matrix.script_unknown):
        tone = "warning"
    if tone == "note" and {*matrix.structure_differs, *matrix.structure_unknown}.isdisjoint(ASCII_COMPATIBLE):
        tone = "ok"
    details = _format_details(report)
    if statement := _format_problem_statement(report, tone, views):
        is_complete = {*matrix.structure_unknown}.isdisjoint(ASCII_COMPATIBLE)
        effect = "move no tag" if is_complete else "could not all be compared"
        details = f"The 36 encodings that read ASCII bytes as ASCII {effect}. {details}"
    else:
        statement = matrix.headline if matrix.headline.startswith("differs") else f"is {matrix.headline}"
        details = f"{_ENCODING_COUNT_EXPLANATION} {details}"
    return {"tone": tone, "headline": f"The structure {statement}.", "details": details, "differences": views}


def _format_problem_statement(report: Report, tone: Tone, views: Sequence[DifferenceView]) -> str | None:
    """Build the predicate for “the structure” if `tone` has a cause that the matrix's headline does not mention."""
    matrix, browser_encoding = report.matrix, report.verdict.encoding
    if tone not in ("error", "warning") or not {*matrix.structure_differs}.isdisjoint(ASCII_COMPATIBLE):
        return None
    if not views or views[0]["severity"] == "note":
        is_in_headline = not {*matrix.structure_unknown}.isdisjoint(ASCII_COMPATIBLE)
        return None if is_in_headline else f"is unknown in {browser_encoding}, {_ENCODING_IN_USE}"
    encodings = views[0]["encodings"]
    subject = "of its code " if any(views[0]["span"] == entry.span for entry in matrix.script_differences) else ""
    if browser_encoding in encodings:
        return f"{subject}differs in {browser_encoding}, {_ENCODING_IN_USE}"
    return f"{subject}differs in {encodings[0]}, which software may choose because nothing is declared"


def build_cross_check_view(witness: Witness, report: Report) -> CrossCheckView:
    """Return how lol-html's result, `witness`, compares with our byte-level parse and with a browser's parse.

    A difference from the browser's parse takes precedence, because both byte-level parsers can be wrong together.
    """
    disagreements: list[DisagreementView] = [
        {"text": escape_control_characters(f"Only {parser} finds {sighting}."), "span": sighting.span}
        for parser, sightings in (("the byte view", witness.only_byte_view), ("lol-html", witness.only_lol_html))
        for sighting in sightings
    ]
    tone: Tone = "ok" if witness.agrees else "warning"
    statement = witness.statement
    if witness.left_out:
        statement += f" {witness.left_out:,} of the disagreements are not listed."
    if browser_difference := _compare_with_browser(witness, report):
        tone, statement, browser_disagreements = browser_difference
        disagreements = browser_disagreements + disagreements
    return {
        "tone": tone,
        "headline": f"As a cross-check, the real lol-html {statement}",
        "explanation": _LOL_HTML_EXPLANATION,
        "disagreements": disagreements,
    }


def _format_details(report: Report) -> str:
    matrix = report.matrix
    differing = [encoding for encoding in ASCII_INCOMPATIBLE if encoding in matrix.structure_differs]
    sentences = []
    if differing:
        suffix = ", as any page does" if _ALWAYS_DIFFERING_ENCODINGS.issuperset(differing) else ""
        sentences.append(f"Of the other four, it differs in {', '.join(differing)}{suffix}.")
    elif not matrix.structure_unknown:
        sentences.append("It is the same in the other four.")
    for subject, unchecked in ("markup", matrix.structure_unknown), ("code", matrix.script_unknown):
        if unchecked:
            sentences.append(f"The {subject} is too dense to be compared to its end in {', '.join(unchecked)}.")
    if matrix.script_differs:
        sentences.append(f"Code reads differently in {', '.join(matrix.script_differs)}.")
    if matrix.script_differences_left_out:
        prefix = "At least " if matrix.script_unknown else ""
        sentences.append(f"{prefix}{matrix.script_differences_left_out:,} more places in code are not listed.")
    return " ".join(sentences)


def _get_finding_severity(report: Report, code: str, span: Span) -> Severity:
    """Get the severity of the finding with `code` and `span`, or "note" if no rule reported one."""
    severities = (finding.severity for finding in report.findings if (finding.code, finding.span) == (code, span))
    return next(severities, "note")


def _build_markup_difference_view(report: Report, difference: Difference) -> DifferenceView:
    severity = _get_finding_severity(report, "structure-differs", difference.cause)
    message = f"{difference.reason} The two views part at byte {difference.offset:,}."
    if difference.more_sightings:
        message += " Only the first few elements are named."
    browser_title = _BROWSER_TITLE.format(difference.encodings[0])
    filter_result = difference.as_bytes, difference.only_as_bytes
    browser_result = difference.in_browser, difference.only_in_browser
    is_benign = difference.honest or _ALWAYS_DIFFERING_ENCODINGS.issuperset(difference.encodings)
    return {
        "severity": severity,
        "encodings": difference.encodings,
        "message": message,
        "span": difference.cause,
        "hex": difference.cause_hex,
        "streams": [
            _build_token_stream(_FILTER_TITLE, filter_result, browser_result),
            _build_token_stream(browser_title, browser_result, filter_result),
        ],
        "isCollapsed": severity == "note" and is_benign,
    }


def _build_token_stream(title: str, side: _ParserResult, other_side: _ParserResult) -> TokenStreamView:
    (tokens, exclusive), (other_tokens, other_exclusive) = side, other_side
    hidden_offsets = [sighting.span.start for sighting in (*exclusive, *other_exclusive)]

    def is_unmatched(token: SeenToken) -> bool:
        start, end = token.span
        if hidden_offsets:
            return any(start <= offset < end for offset in hidden_offsets)
        # An escape moves the span of a token, which is harmless, so only what a parser reports is compared.
        overlapping = [other for other in other_tokens if other.span.start < end and start < other.span.end]
        if not overlapping:  # `other_tokens` is truncated.
            return False
        if token.kind == "text":
            return any(other.kind != "text" and start <= other.span.start for other in overlapping)
        return all(_get_token_key(other) != _get_token_key(token) for other in overlapping)

    return {
        "title": title,
        "tokens": [
            {
                "kind": _TOKEN_KIND_LABELS.get(token.kind, token.kind),
                "text": build_styled_text(token.text[:_MAX_TOKEN_LENGTH]),
                "isUnmatched": is_unmatched(token),
            }
            for token in tokens
        ],
        "exclusiveNames": [escape_control_characters(_format_tag(sighting)) for sighting in exclusive],
    }


def _get_token_key(token: SeenToken) -> object:
    return token.kind, token.name, token.attributes


def _format_tag(sighting: Sighting) -> str:
    return f"<{sighting.element}>" if sighting.attribute is None else f"<{sighting.element} {sighting.attribute}=…>"


def _build_context_streams(data: bytes, encoding: Encoding, span: Span, token_kind: str) -> list[TokenStreamView]:
    """Return `span` with its context on the same line, once as raw bytes and once decoded as `encoding`."""
    before = data[max(span.start - _CODE_CONTEXT_BYTES, 0) : span.start].rpartition(b"\n")[2]
    after = data[span.end : span.end + _CODE_CONTEXT_BYTES].partition(b"\n")[0].rstrip()
    if token_kind == "name":
        # Text outside the tag also decodes differently, which is harmless and must not be highlighted.
        before = b"" if data.startswith(b"<", span.start) else before[max(before.rfind(b"<"), 0) :]
        after = b"" if data.endswith(b">", 0, span.end) else b"".join(after.partition(b">")[:2])
    context_span = Span(span.start - len(before), span.end + len(after))

    def build_stream(title: str, stream_encoding: Encoding, reference_encoding: Encoding) -> TokenStreamView:
        reference = iter_characters(data, reference_encoding, *context_span)
        text = decode_styled_text(data, stream_encoding, context_span, reference_characters=reference)
        token: TokenView = {"kind": token_kind, "text": text, "isUnmatched": False}
        return {"title": title, "tokens": [token], "exclusiveNames": []}

    return [
        build_stream(_FILTER_TITLE, Encoding.X_USER_DEFINED, encoding),
        build_stream(_BROWSER_TITLE.format(encoding), encoding, Encoding.X_USER_DEFINED),
    ]


def _build_script_difference_view(data: bytes, report: Report, difference: ScriptDifference) -> DifferenceView:
    severity = _get_finding_severity(report, "script-differs", difference.span)
    location = f"a {difference.place}" if difference.place in CODE_ELEMENTS else f"the {difference.place} handler"
    character_name = "backslash" if difference.character == "\\" else "backtick"
    message = f"The tags agree, but in {location} only the filter sees this {character_name}."
    is_first = difference is report.matrix.script_differences[0]
    encoding = report.verdict.encoding if report.verdict.encoding in difference.encodings else difference.encodings[0]
    return {
        "severity": severity,
        "encodings": difference.encodings,
        "message": escape_control_characters(message),
        "span": difference.span,
        "hex": format_hex(data, difference.span),
        "streams": _build_context_streams(data, encoding, difference.span, "code"),
        "isCollapsed": severity == "note" and (encoding is Encoding.ISO_2022_JP or not is_first),
    }


def _build_disguised_name_view(data: bytes, report: Report, sighting: Sighting) -> DifferenceView:
    message = f"An escape sequence splits {sighting}, so a filter does not recognise it."
    return {
        "severity": _get_finding_severity(report, "disguised-name", sighting.span),
        "encodings": [Encoding.ISO_2022_JP],
        "message": escape_control_characters(message),
        "span": sighting.span,
        "hex": format_hex(data, sighting.span),
        "streams": _build_context_streams(data, Encoding.ISO_2022_JP, sighting.span, "name"),
        "isCollapsed": sighting is not report.matrix.disguised_names[0],
    }


def _compare_with_browser(witness: Witness, report: Report) -> tuple[Tone, str, list[DisagreementView]] | None:
    """Return a tone, a statement and the elements on which lol-html and a browser disagree, or None if they agree."""
    encoding, matrix = report.verdict.encoding, report.matrix
    lol_html_only_offsets = {sighting.span.start for sighting in witness.only_lol_html}
    tokenizer_only_offsets = {sighting.span.start for sighting in witness.only_byte_view}
    missed = list(matrix.disguised_names) if encoding is Encoding.ISO_2022_JP else []
    spurious: list[Sighting] = []
    severity = _get_finding_severity(report, "disguised-name", missed[0].span) if missed else "note"
    for difference in matrix.differences:
        if encoding not in difference.encodings:
            continue
        hidden = [entry for entry in difference.only_in_browser if entry.span.start not in lol_html_only_offsets]
        missed = hidden + [name for name in missed if str(name) not in map(str, hidden)]
        spurious += (entry for entry in difference.only_as_bytes if entry.span.start not in tokenizer_only_offsets)
        difference_severity = _get_finding_severity(report, "structure-differs", difference.cause)
        severity = min(severity, difference_severity, key=get_severity_rank)
    if not missed and not spurious:
        return None
    if severity == "note" and any(entry.honest and encoding in entry.encodings for entry in matrix.differences):
        # Listing each tag that ordinary text displaces would present the encoding's normal behaviour as an alarm.
        statement = f"reads some tags differently from browsers, as on any page in {encoding}. None is active content."
        return severity, statement, []
    clause = f"misses {missed[0]}, which browsers" if missed else f"finds {spurious[0]}, which browsers do not"
    statement = f"{clause} see under {encoding}."
    disagreements: list[DisagreementView] = [
        {"text": escape_control_characters(template.format(sighting)), "span": sighting.span}
        for template, sightings in (("It misses {}.", missed), ("No browser sees {}.", spurious))
        for sighting in sightings
    ]
    return severity, escape_control_characters(statement), disagreements
