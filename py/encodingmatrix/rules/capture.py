"""Rules on the document's containers, and on the information that a capture has lost."""

from collections.abc import Iterable, Iterator

from ..analysis import Analysis
from ..decoding import REPLACEMENT_CHARACTER, Encoding
from ..plurals import format_count
from ..span import Span
from .messages import (
    REPAIRED_FILE,
    SOURCE_DESCRIPTIONS,
    describe_actual_encoding,
    find_misdecoded_word,
    format_misdecoding_example,
    iter_overridden_declarations,
    quote_text,
)
from .rule import Check, Rule, Violation, define_rule
from .snippets import build_file_snippets, build_header_snippets

_CONTAINER_DESCRIPTIONS = {
    "gzip": "gzip-compressed",
    "deflate": "deflate-compressed",
    "brotli": "Brotli-compressed",
    "zstd": "Zstandard-compressed",
    "chunked": "chunked",
    "http": "an HTTP response that starts with its headers",
    "mhtml": "an MHTML archive, which holds the page's bytes as quoted-printable or base64",
    "har": "a HAR capture, which holds the original bytes as base64",
    "warc": "a WARC record",
    "arc": "an ARC record",
    "zip": "a zip archive",
}
_REFETCH_ADVICE = "To check the bytes, save the page with curl -i and open that file."
_SNAPSHOT_EXPLANATION = (
    "The meta tag in this MHTML file is Chromium's own, and only records that. The author's tag and the server's "
    "header are gone, so the capture has lost why."
)
_REPLACEMENT_BYTES = REPLACEMENT_CHARACTER.encode()


def run_rule(rule: Rule, analysis: Analysis) -> Iterable[Violation]:
    """Return the violations of `rule`, excluding those that the capture caused.

    If the capture has lost information, the rule is skipped or replaced by a check with a weaker conclusion.
    """
    document = analysis.document
    if rule.code == "cut-off" and document.is_cut_off:
        return _check_truncated_capture(analysis)
    if rule is check_already_decoded or rule is check_capture:
        return rule.check(analysis)
    if document.fidelity == "lossy":
        substitute_check = {
            "undeclared": _check_undeclared_lossy_capture,
            "undecodable-bytes": _check_decoder_replacements,
        }.get(rule.code)
        return substitute_check(analysis) if substitute_check else ()
    if not _is_snapshot(analysis):
        return () if rule.needs_bytes and document.already_decoded else rule.check(analysis)
    if not analysis.is_decoded_correctly:
        return _check_misdecoded_snapshot(analysis) if rule.code == "wrong-encoding" else ()
    if rule.code == "lost-text" and _REPLACEMENT_BYTES in document.data:
        return _check_snapshot_replacements(analysis, rule.check)
    return () if rule.needs_bytes else rule.check(analysis)


def format_capture_statement(analysis: Analysis) -> str | None:
    """Build the headline's statement if the capture has lost evidence that the default statement needs."""
    if analysis.document.fidelity == "lossy":
        return f"{_format_browser_choice(analysis)} Some of the bytes were lost when the capture decoded them."
    if analysis.document.already_decoded:
        return "This text was already decoded, so its original bytes cannot be checked."
    if analysis.document.fidelity == "doubtful" and analysis.is_decoded_correctly and analysis.is_declared:
        return (
            f"{_format_browser_choice(analysis)} The text fits that, but whether the bytes did cannot be known from "
            "this capture."
        )
    if _is_snapshot(analysis):
        outcome = (
            "and the text fits that"
            if analysis.is_decoded_correctly
            else f"but the bytes are {describe_actual_encoding(analysis)}"
        )
        return f"Chromium used {analysis.verdict.encoding}, {outcome}. The capture has lost why it did."
    return None


def _is_snapshot(analysis: Analysis) -> bool:
    """Check whether the verdict comes from a Chromium snapshot, which it does not if the caller gave a header."""
    return analysis.document.fidelity == "snapshot" and analysis.verdict.source in ("meta", "bom")


def _format_browser_choice(analysis: Analysis) -> str:
    if not analysis.is_declared:
        return "Nothing declares an encoding, so browsers have to guess."
    return (
        f"Browsers will use {analysis.verdict.encoding} because of "
        f"{SOURCE_DESCRIPTIONS.get(analysis.verdict.source, 'its type')}."
    )


def _check_truncated_capture(analysis: Analysis) -> Iterator[Violation]:
    size = len(analysis.document.data)
    yield Violation(
        f"The capture holds only the first {format_count(size, 'byte')} of the page, and only those were checked.",
        "Capture it again, in full.",
        Span(max(size - 1, 0), size),
    )


def _find_first_replacement_character(analysis: Analysis) -> Span:
    start = analysis.document.data.find(_REPLACEMENT_BYTES)
    return Span(start, start + len(_REPLACEMENT_BYTES))


def _check_undeclared_lossy_capture(analysis: Analysis) -> Iterator[Violation]:
    if not analysis.is_declared:
        yield Violation(
            "No declaration counts, so browsers have to guess. What they guess depends on bytes that the capture lost.",
            "Declare the page's encoding in a meta tag or in the Content-Type header.",
            severity="warning",
        )


def _check_decoder_replacements(analysis: Analysis) -> Iterator[Violation]:
    """Report the U+FFFD in a lossy capture. Browsers had those errors only if the tool used their encoding."""
    document, browser_encoding = analysis.document, analysis.verdict.encoding
    occurrences = format_count(document.data.count(_REPLACEMENT_BYTES), "place")
    if not (
        analysis.is_declared and (browser_encoding is Encoding.UTF_8 or document.decoded_by in ("chromium", "firefox"))
    ):
        message = (
            f"The tool that made the capture could not decode the page in {occurrences}, and wrote U+FFFD. It may not "
            "have used the encoding that browsers use, so whether visitors see the right text cannot be known."
        )
        yield Violation(message, _REFETCH_ADVICE, _find_first_replacement_character(analysis), severity="warning")
        return
    overridden = next(
        (step for step in iter_overridden_declarations(analysis) if step.encoding is not browser_encoding), None
    )
    hint = (
        f" They may be {overridden.encoding}, as {SOURCE_DESCRIPTIONS[overridden.source]} says, which is overridden."
        if overridden
        else ""
    )
    yield Violation(
        f"Read as {browser_encoding}, the page shows U+FFFD, the replacement character, in {occurrences}. The capture "
        f"kept only that, so what the bytes were cannot be known.{hint}",
        _REFETCH_ADVICE,
        _find_first_replacement_character(analysis),
        severity="error",
    )


def _check_misdecoded_snapshot(analysis: Analysis) -> Iterator[Violation]:
    browser_encoding = analysis.verdict.encoding
    yield Violation(
        f"Chromium read the page as {browser_encoding}, but the bytes are {describe_actual_encoding(analysis)}."
        f"{format_misdecoding_example(analysis, browser_encoding)} {_SNAPSHOT_EXPLANATION}",
        f"Have both the server and the page declare {analysis.recommended_label}.",
        find_misdecoded_word(analysis, browser_encoding),
        "To see which of them is wrong or missing, save the page with curl -i and open that file.",
        build_file_snippets(analysis) + build_header_snippets(analysis),
    )


def _check_snapshot_replacements(analysis: Analysis, check: Check) -> Iterator[Violation]:
    if violation := next(iter(check(analysis)), None):
        yield Violation(
            f"Chromium read the page as {analysis.verdict.encoding}, and showed U+FFFD, the replacement character. "
            "Either the page is in another encoding or it had lost those letters already: the capture has lost which.",
            _REFETCH_ADVICE,
            _find_first_replacement_character(analysis),
            severity=violation.severity,
        )


@define_rule(
    "already-decoded",
    "note",
    "The original bytes are gone",
    cause="A HAR capture or a paste holds decoded text. Where its header survives, the bytes are rebuilt from that.",
    fix_help="Fetch the page with `curl -i`.",
)
def check_already_decoded(analysis: Analysis) -> Iterator[Violation]:
    document = analysis.document
    if not document.already_decoded and document.fidelity not in ("rebuilt", "doubtful"):
        return
    subject = "This HAR capture holds" if "har" in document.containers else "This is"
    message = f"{subject} text that was already decoded, so the original bytes cannot be checked."
    if document.containers:
        header = quote_text(document.original_content_type, 80) if document.original_content_type else "none"
        message += f" The verdict comes from the header ({header}) and the declarations in the text, which survive."
    if not document.already_decoded and not analysis.is_ascii:
        message += f" All else refers to the bytes that would give this text, which are {analysis.actual_encoding}."
    if document.fidelity == "doubtful":
        message += " Bytes in another encoding would have given the same capture, so that much cannot be known."
    elif document.fidelity == "rebuilt" and document.original_size is None and not analysis.is_decoded_correctly:
        message += " If the page begins with a byte order mark, which a decoder drops, browsers obey that instead."
    yield Violation(message, _REFETCH_ADVICE if document.containers else "To check the bytes, open the file itself.")


@define_rule(
    "capture",
    "note",
    "The page was unwrapped",
    cause="The page was unwrapped from compression, an HTTP response, MHTML, HAR, WARC, ARC or zip. Offsets refer to "
    "the bytes inside.",
    fix_help="None needed.",
)
def check_capture(analysis: Analysis) -> Iterator[Violation]:
    document = analysis.document
    if _is_snapshot(analysis):
        message = f"The file is an MHTML archive of what Chromium showed, which it read as {analysis.verdict.encoding}."
        yield Violation(
            f"{message} {_SNAPSHOT_EXPLANATION}" if analysis.is_decoded_correctly else message, _REFETCH_ADVICE
        )
    elif document.containers and not document.already_decoded and document.fidelity in ("exact", "snapshot"):
        outer, *inner = (_CONTAINER_DESCRIPTIONS[container] for container in document.containers)
        message = f"The file is {outer}"
        message += f", and what it holds is {', then '.join(inner)}." if inner else "."
        message += f" The page inside is {analysis.actual_encoding}, and all offsets refer to its bytes."
        if document.content_type and document.content_type == analysis.context.content_type:
            effect = "decides how it is read" if analysis.verdict.source == "header" else "is taken into account"
            message += f" The captured Content-Type, {quote_text(document.content_type, 80)}, {effect}."
        if document.already_dechunked:
            message += " Its headers say chunked, but the body has already been de-chunked, as curl does."
        yield Violation(message, f"To get the page alone, use {REPAIRED_FILE}.")
