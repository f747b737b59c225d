"""Rules that compare the browsers' encoding with the actual one: over HTTP, from disk, and in each browser."""

from collections.abc import Iterator
from dataclasses import replace

from ..analysis import Analysis
from ..decoding import ASCII_BYTES, Encoding, decode_as, iter_error_spans
from ..decoding.codec import Codec
from ..fallbacks import parse_host
from ..plurals import format_count
from ..sniffing import Step, find_winning_step
from .advice import build_alternatives, format_alternatives
from .messages import (
    REPAIRED_FILE,
    SOURCE_DESCRIPTIONS,
    describe_actual_encoding,
    find_misdecoded_word,
    format_misdecoding_example,
    iter_overridden_declarations,
    quote_text,
)
from .rule import Severity, Violation, define_rule
from .snippets import build_file_snippets, build_header_snippets, build_replacement_snippets
from .undeclared import compute_undeclared_severity, format_undeclared_message

_UNSUPPORTED_REASON_BY_ENCODING = {
    "UTF-32LE": "Browsers do not support UTF-32, and mistake its byte order mark for that of UTF-16LE.",
    "UTF-32BE": "Browsers do not support UTF-32, and ignore its byte order mark.",
    "UTF-7": "Browsers refuse UTF-7 because it can hide markup, although some server-side libraries still decode it.",
}
_LOCAL_MEDIA_TYPE_BY_SYNTAX = {"xml": "application/xml", "text": "text/plain"}
_MAX_INCONCLUSIVE_HIGH_BYTES = 4
_CONVERT_ADVICE = f"Convert the file to UTF-8: {REPAIRED_FILE} does that."
_PREFER_UTF_8_ADVICE = f"Or, better, switch to UTF-8 with {REPAIRED_FILE}, and declare only that."


@define_rule(
    "unsupported-encoding",
    "error",
    "Browsers refuse this encoding",
    cause="The file is UTF-32, UTF-7, ISO-2022-KR, HZ, a DOS code page or another encoding that browsers refuse.",
    fix_help="Convert it.",
    effect="garbles",
    qualifier="which browsers refuse",
    is_fixable=True,
    needs_bytes=True,
)
def check_unsupported_encoding(analysis: Analysis) -> Iterator[Violation]:
    if not (analysis.detection.codec.web_encoding or analysis.detection.is_unsupported):
        yield _build_unsupported_violation(analysis)


@define_rule(
    "utf-16-without-bom",
    "error",
    "Nothing announces UTF-16",
    cause="UTF-16 that nothing announces. A meta tag in UTF-16 cannot be read.",
    fix_help="Convert it.",
    effect="garbles",
    is_fixable=True,
    needs_bytes=True,
)
def check_utf_16_without_bom(analysis: Analysis) -> Iterator[Violation]:
    codec = analysis.detection.codec
    if codec.code_unit_size == 2 and codec.web_encoding and not analysis.is_decoded_correctly:
        yield _build_utf_16_without_bom_violation(analysis)


@define_rule(
    "undeclared",
    "error",
    "Nothing declares an encoding",
    cause="No declaration counts, so the text depends on the browser. It is a warning if Firefox and Chromium will "
    "probably guess rightly, and a note for ASCII and for UTF-8 XML.",
    fix_help="Add a meta tag or a charset in the header.",
    effect="garbles",
    is_fixable=True,
    needs_bytes=True,
)
def check_undeclared(analysis: Analysis) -> Iterator[Violation]:
    if analysis.can_be_relabelled and not analysis.is_declared:
        yield _build_undeclared_violation(analysis)


@define_rule(
    "wrong-encoding",
    "error",
    "The declared encoding is wrong",
    cause="The declaration that wins is not what the bytes are.",
    fix_help="Change that declaration, or convert the file if it claims UTF-8.",
    effect="garbles",
    is_fixable=True,
    needs_bytes=True,
)
def check_wrong_encoding(analysis: Analysis) -> Iterator[Violation]:
    if analysis.can_be_relabelled and analysis.is_declared and not analysis.is_decoded_correctly:
        if analysis.detection.is_unsupported:
            return
        yield _build_wrong_encoding_violation(analysis)


def _build_unsupported_violation(analysis: Analysis) -> Violation:
    if analysis.verdict.encoding is Encoding.REPLACEMENT:
        reason = "Browsers refuse it on purpose, and show the whole page as one replacement character."
    elif (codec := analysis.detection.codec).code_unit_size == 2:
        reason = "A text-mode transfer put a byte before each line feed, so browsers misread every other line."
    else:
        subject = "EBCDIC" if codec.is_ebcdic else "this DOS code page" if codec.name.startswith("IBM") else "it"
        reason = _UNSUPPORTED_REASON_BY_ENCODING.get(
            analysis.actual_encoding, f"Browsers do not support {subject}, so they ignore the label and guess."
        )
    return Violation(
        f"The file is {analysis.actual_encoding}. {reason} The text itself is intact.",
        f"Convert it to UTF-8: {REPAIRED_FILE} does that.",
        analysis.verdict.span or next((step.span for step in analysis.verdict.steps if step.span), None),
        "No label can help until then; afterwards, declare utf-8.",
        snippets=build_file_snippets(analysis)
        + (build_header_snippets(analysis) if analysis.context.content_type else ()),
    )


def _build_utf_16_without_bom_violation(analysis: Analysis) -> Violation:
    return Violation(
        f"The file is {analysis.actual_encoding}, with no byte order mark to say so. A meta tag cannot help, because "
        "neither browsers nor the prescan can read one that is itself in UTF-16. They use "
        f"{analysis.verdict.encoding} instead.",
        f"Convert it to UTF-8: {REPAIRED_FILE} does that.",
        follow_up="Saving it with a byte order mark also works.",
    )


def _build_undeclared_violation(analysis: Analysis) -> Violation:
    file_snippets, header_snippets = build_file_snippets(analysis), build_header_snippets(analysis)
    verdict, snippets = analysis.verdict, file_snippets + header_snippets
    locations = []
    if file_snippets:
        locations.append("in a meta tag at the top of the head" if analysis.is_page else "on the first line")
    if header_snippets:
        locations.append("in the Content-Type header")
    fix = f"Declare {analysis.recommended_label} {', or '.join(locations)}." if locations else _CONVERT_ADVICE
    if analysis.is_ascii:
        message = (
            "Nothing declares an encoding, but the text is pure ASCII, which reads the same in every ASCII-compatible "
            "one. A declaration matters only for the future, once another character is added."
        )
        return Violation(message, fix, snippets=snippets, severity="note")
    if analysis.is_utf_8_by_default:
        message = "Nothing declares an encoding. In XML that means UTF-8, provided that it is served as XML."
        return Violation(message, fix, snippets=snippets, severity="note")
    return Violation(
        format_undeclared_message(analysis, analysis.browser_choices),
        fix,
        None if analysis.is_decoded_correctly else find_misdecoded_word(analysis, verdict.encoding),
        "" if analysis.is_utf_8 or not locations else _PREFER_UTF_8_ADVICE,
        snippets,
        compute_undeclared_severity(analysis),
    )


def _build_wrong_encoding_violation(analysis: Analysis) -> Violation:
    verdict = analysis.verdict
    message = (
        f"{verdict.reason} But the bytes are {describe_actual_encoding(analysis)}."
        f"{format_misdecoding_example(analysis, verdict.encoding)}"
    )
    if not analysis.is_utf_8 and not any(iter_error_spans(analysis.raw.data, verdict.encoding)):
        message += " No decoder reports an error: the letters are simply wrong."
    overridden_steps = iter_overridden_declarations(analysis)
    if correct_step := next((step for step in overridden_steps if analysis.is_correct_encoding(step.encoding)), None):
        verb = "says later" if correct_step.source == verdict.source else "says"
        message += f" What {SOURCE_DESCRIPTIONS[correct_step.source]} {verb} is right, but overridden."
    alternatives, snippets = build_alternatives(analysis), build_replacement_snippets(analysis, verdict.source)
    fix = format_alternatives(alternatives) if alternatives else f"Declare {analysis.recommended_label}."
    return Violation(message, fix, verdict.span, _format_wrong_encoding_follow_up(analysis), snippets)


def _format_wrong_encoding_follow_up(analysis: Analysis) -> str:
    if analysis.is_utf_8 and analysis.is_decodable:
        return "The file is already saved as UTF-8, so do not convert it again."
    if not analysis.is_decodable:
        return "No declaration alone can help."
    if analysis.verdict.encoding is Encoding.UTF_8:
        return "Labelling it UTF-8 does not make it so."
    return "Do not do both: the repaired file needs utf-8."


@define_rule(
    "browsers-differ",
    "warning",
    "Firefox and Chromium disagree",
    cause="Only one of Firefox and Chromium reads it properly.",
    fix_help="Keep one plain declaration at the top of the head.",
    effect="garbles",
    summary="But Chromium and Firefox disagree.",
    is_fixable=True,
    needs_bytes=True,
)
def check_browsers_differ(analysis: Analysis) -> Iterator[Violation]:
    chromium_step = analysis.verdict.chromium
    if chromium_step and analysis.is_decoded_correctly != analysis.is_correct_encoding(chromium_step.encoding):
        yield Violation(
            f"Firefox uses {analysis.verdict.encoding}, but Chromium uses {chromium_step.encoding}. "
            f"{chromium_step.reason}",
            "Keep exactly one plain declaration, at the top of the head.",
            chromium_step.span,
            snippets=build_file_snippets(analysis),
        )


@define_rule(
    "breaks-when-served",
    "warning",
    "It is right only from disk",
    cause="The page is right from disk, but a header overrides it or browsers do not guess UTF-8 over HTTP. It is a"
    " note beside the error, unless the URL is a `file:` one.",
    fix_help="Declare it, and correct the header.",
    is_fixable=True,
    needs_bytes=True,
)
def check_breaks_when_served(analysis: Analysis) -> Iterator[Violation]:
    if not _is_declaration_dependent(analysis):
        return
    if parse_host(analysis.context.url).is_file:
        served_step = find_winning_step(analysis.raw, replace(analysis.context, url=None))
        if analysis.is_decoded_correctly and not analysis.is_correct_encoding(served_step.encoding):
            yield _build_breaks_when_served_violation(analysis, served_step.encoding, "warning")
    elif not analysis.is_decoded_correctly and analysis.is_correct_encoding(_sniff_as_local_file(analysis).encoding):
        yield _build_breaks_when_served_violation(analysis, analysis.verdict.encoding, "note")


def _is_declaration_dependent(analysis: Analysis) -> bool:
    return analysis.can_be_relabelled and analysis.is_sniffed and not analysis.is_ascii


def _sniff_as_local_file(analysis: Analysis) -> Step:
    """Return the step that wins if the document is opened from disk, without its header."""
    content_type = _LOCAL_MEDIA_TYPE_BY_SYNTAX.get(analysis.file_type.syntax)
    return find_winning_step(
        analysis.raw, replace(analysis.context, content_type=content_type, transport_encoding=None, url="file:///")
    )


@define_rule(
    "breaks-from-disk",
    "warning",
    "It breaks when opened from disk",
    cause="Only the header makes the page work. It is a note unless a wrong declaration takes over.",
    fix_help="Declare the encoding in the file too.",
    summary="But it breaks when opened from disk.",
    is_fixable=True,
    needs_bytes=True,
)
def check_breaks_from_disk(analysis: Analysis) -> Iterator[Violation]:
    if (
        analysis.verdict.source != "header"
        or not _is_declaration_dependent(analysis)
        or parse_host(analysis.context.url).is_file
    ):
        return
    local_step = _sniff_as_local_file(analysis)
    assert local_step.encoding
    if analysis.is_decoded_correctly and not analysis.is_correct_encoding(local_step.encoding):
        is_misled = local_step.source in SOURCE_DESCRIPTIONS
        cause = f"{SOURCE_DESCRIPTIONS[local_step.source]} takes over" if is_misled else "nothing declares it"
        yield Violation(
            f"The page works only because of its header. Saved and opened from disk, {cause}, and it is read as "
            f"{local_step.encoding}.{format_misdecoding_example(analysis, local_step.encoding)}",
            f"Declare {analysis.recommended_label} in the file too."
            if build_file_snippets(analysis)
            else f"Switch to UTF-8 with {REPAIRED_FILE}.",
            local_step.span,
            snippets=build_file_snippets(analysis),
            severity="warning" if is_misled else "note",
        )


def _build_breaks_when_served_violation(
    analysis: Analysis, served_encoding: Encoding | None, severity: Severity
) -> Violation:
    has_header = analysis.verdict.source == "header"
    cause = "the header takes over" if has_header else "browsers guess UTF-8 for files but never over HTTP"
    return Violation(
        f"The page looks right when opened from disk. Served, it is read as {served_encoding}, because {cause}.",
        f"Declare {analysis.recommended_label}{' in the header' if has_header else ''}, and test on a server.",
        snippets=(() if has_header else build_file_snippets(analysis)) + build_header_snippets(analysis),
        severity=severity,
    )


@define_rule(
    "encoding-uncertain",
    "note",
    "The encoding is a close call",
    cause="Several encodings give the same text, another decoding is nearly as likely, or browsers' guess is a near "
    "miss.",
    fix_help="Check the text, and choose another encoding if it is wrong.",
    needs_bytes=True,
)
def check_encoding_uncertain(analysis: Analysis) -> Iterator[Violation]:
    """Report how reliable the detected encoding's name is, where no declaration confirms it."""
    detection = analysis.detection
    is_confident = detection.is_confident
    if detection.suspected or detection.is_unsupported:
        return
    if (detection.basis != "content" and is_confident) or detection.codec.is_unicode or detection.mixed_encoding:
        return
    actual_guess = next(
        (guess for guess in analysis.guesses if analysis.actual_encoding in guess.encodings), analysis.guesses[0]
    )
    alternatives = [
        *(candidate.codec for candidate in detection.alternatives),
        *(Codec(guess.encoding) for guess in analysis.guesses if guess is not actual_guess),
    ]
    alternative = next((codec for codec in alternatives if not codec.is_unicode), None)
    fix = "Check the text. If it is wrong, choose another encoding for the repair."
    if (
        analysis.actual_encoding in analysis.guesses[0].encodings
        and len(actual_guess.encodings) > 2
        and 0 < (high_byte_count := len(analysis.raw.data.translate(None, ASCII_BYTES))) <= _MAX_INCONCLUSIVE_HIGH_BYTES
    ):
        message = (
            f"The file has only {format_count(high_byte_count, 'byte')} outside ASCII, and "
            f"{len(actual_guess.encodings)} encodings give the same text. So the text is "
            f"{'clear' if is_confident else 'likely'}, but {analysis.actual_encoding} is only its usual name."
        )
        yield Violation(message, "Any of them repairs it alike." if is_confident else fix)
    elif alternative and not is_confident:
        verb = "reads best as" if detection.basis == "content" else "is taken to be"
        message = (
            f"The text {verb} {analysis.actual_encoding}, but {alternative.name} is possible too."
            f"{_format_alternative_example(analysis, alternative)}"
        )
        yield Violation(message, fix, find_misdecoded_word(analysis, alternative))
    elif not analysis.is_decoded_correctly and (difference := _describe_near_miss(analysis, analysis.verdict.encoding)):
        message = (
            f"{analysis.verdict.encoding} looks almost right, since it differs from {analysis.actual_encoding} mainly "
            f"in {difference}."
        )
        yield Violation(message, fix, find_misdecoded_word(analysis, analysis.verdict.encoding))


def _format_alternative_example(analysis: Analysis, alternative: Codec) -> str:
    if not (span := find_misdecoded_word(analysis, alternative)):
        return ""
    word = analysis.raw.data[span.start : span.end]
    return f" Then {quote_text(analysis.detection.codec.decode(word))} would be {quote_text(alternative.decode(word))}."


def _describe_near_miss(analysis: Analysis, other: Encoding) -> str | None:
    """Return which letters `other` misdecodes, if they are at most a third of the sampled non-ASCII characters."""
    sample = b" ".join(word.data for word in analysis.raw.guesser.evidence.words)
    pairs = [
        pair
        for pair in zip(analysis.detection.codec.decode(sample), decode_as(sample, other), strict=False)
        if pair[0] > "\x7f"
    ]
    misdecoded = [expected for expected, actual in pairs if expected != actual]
    if not misdecoded or 3 * len(misdecoded) > len(pairs):
        return None
    return "the capitals" if 3 * sum(map(str.isupper, misdecoded)) >= len(misdecoded) else "a few letters"
