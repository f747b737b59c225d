"""Messages for a page whose encoding browsers must guess. Whether it decodes correctly depends on the browser."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from ..analysis import Analysis
from ..decoding import Encoding
from ..fallbacks import get_tld_encoding, parse_host
from ..sniffing import BrowserChoice
from .messages import SOURCE_DESCRIPTIONS, decode_sample_word, describe_actual_encoding, quote_text
from .rule import Severity

# At least one of these two misdecodes any non-ASCII text.
_LANGUAGE_BY_FALLBACK = {Encoding.WINDOWS_1252: "English", Encoding.WINDOWS_1251: "Russian"}


def must_browsers_guess(analysis: Analysis) -> bool:
    """Check whether the text depends on the browser's content detection or fallback encoding."""
    return not (
        analysis.is_declared or analysis.is_ascii or analysis.is_utf_8_by_default or analysis.document.already_decoded
    )


def is_unanimous(analysis: Analysis, choices: Sequence[BrowserChoice]) -> bool:
    """Check whether all of `choices` give the same text."""
    encodings = list(dict.fromkeys(choice.encoding for choice in choices))
    return all(analysis.raw.has_same_decoding(encodings[0], encoding) for encoding in encodings[1:])


def compute_undeclared_severity(analysis: Analysis) -> Severity:
    """Return "error" if Firefox or Chromium misdecodes the page, and otherwise "warning".

    WebKit uses the default for the user's locale, which is usually right for the page's own audience.
    """
    firefox, chromium, _ = analysis.browser_choices
    is_correct = analysis.is_correct_encoding(firefox.encoding) and analysis.is_correct_encoding(chromium.encoding)
    return "warning" if is_correct else "error"


def format_browser_name(browser: str) -> str:
    return "WebKit (Safari)" if browser == "WebKit" else browser


def join_with_and(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def format_undeclared_statement(analysis: Analysis, choices: Sequence[BrowserChoice]) -> str:
    """Build the headline's statement, given each browser's choice."""
    cause = (
        f"Browsers ignore {SOURCE_DESCRIPTIONS[analysis.ignored_steps[0].source]}"
        if analysis.ignored_steps
        else "Nothing is declared"
    )
    choices_text = format_browser_choices(choices)
    detection = analysis.detection
    adverb = "mostly " if detection.mixed_encoding else "" if detection.is_confident else "probably "
    lead_in = "You chose to read the bytes as" if detection.basis == "chosen" else f"The bytes are {adverb}".strip()
    effect = "each browser has to choose" if is_unanimous(analysis, choices) else "it depends on the browser"
    return f"{cause}, so {effect}: {choices_text}. {lead_in} {describe_actual_encoding(analysis)}."


def format_undeclared_message(analysis: Analysis, choices: Sequence[BrowserChoice]) -> str:
    """Build the message of the `undeclared` finding. `choices` are Firefox's, Chromium's and WebKit's, in order."""
    cause = "No declaration counts" if analysis.ignored_steps else "Nothing declares an encoding"
    is_same_text = is_unanimous(analysis, choices)
    effect = "each browser has to choose" if is_same_text else "what visitors see depends on their browser"
    sentences = [f"{cause}, so {effect}. The bytes are {describe_actual_encoding(analysis)}."]
    sentences += (
        f"{clause}{_describe_outcome(analysis, encoding)}." for clause, encoding in _iter_choice_clauses(choices[:2])
    )
    tld_encoding = get_tld_encoding(tld := parse_host(analysis.context.url).tld)
    if (
        analysis.verdict.predicted
        and tld_encoding not in (None, Encoding.WINDOWS_1252)
        and not analysis.is_correct_encoding(tld_encoding)
    ):
        sentences.append(f"The default for .{tld}, {tld_encoding}, would garble it.")
    webkit = choices[2]
    if webkit.source != "locale":
        return " ".join(
            [*sentences, f"WebKit (Safari) uses {webkit.encoding}{_describe_outcome(analysis, webkit.encoding)}."]
        )
    sentences.append(
        "Safari’s engine, WebKit, does not guess, and falls back to the encoding for the visitor’s language: "
        f"here {webkit.encoding}{_describe_outcome(analysis, webkit.encoding)}."
    )
    failing_fallback = next(
        (encoding for encoding in _LANGUAGE_BY_FALLBACK if not analysis.is_correct_encoding(encoding)), None
    )
    if failing_fallback and analysis.is_correct_encoding(webkit.encoding):
        sentences.append(
            f"Set to {_LANGUAGE_BY_FALLBACK[failing_fallback]}, it uses {failing_fallback}"
            f"{_describe_outcome(analysis, failing_fallback)}."
        )
    return " ".join(sentences)


def format_browser_choices(choices: Sequence[BrowserChoice]) -> str:
    return "; ".join(clause for clause, _ in _iter_choice_clauses(choices))


def _iter_choice_clauses(choices: Sequence[BrowserChoice]) -> Iterable[tuple[str, Encoding]]:
    """Generate a clause such as “Firefox and Chromium use GBK”, and its encoding, per run of equal choices."""
    for (encoding, predicted), group in groupby(choices, lambda choice: (choice.encoding, choice.predicted)):
        names = [format_browser_name(choice.browser) for choice in group]
        verb = "will probably use" if predicted else "uses" if len(names) == 1 else "use"
        yield f"{join_with_and(names)} {verb} {encoding}", encoding


def _describe_outcome(analysis: Analysis, encoding: Encoding) -> str:
    if analysis.is_correct_encoding(encoding):
        return ", which fits"
    misdecoded_text, correct_text = decode_sample_word(analysis, encoding)
    return (
        f", where {quote_text(correct_text)} comes out as {quote_text(misdecoded_text)}"
        if correct_text
        else ", which garbles it"
    )
