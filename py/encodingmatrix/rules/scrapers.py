"""Rules for users who read the page with a program instead of a browser."""

from collections.abc import Iterator
from dataclasses import replace

from ..analysis import Analysis
from ..decoding import BOM, Encoding
from ..detection.python_codecs import get_python_codec_name
from ..sniffing import Step, find_winning_step
from .messages import format_misdecoding_example, quote_text
from .rule import Snippet, Violation, define_rule
from .snippets import build_file_snippets


@define_rule(
    "prescan-misled",
    "warning",
    "Text that looks like a meta tag misleads parsers",
    cause="A meta tag inside a script or title comes before the real one.",
    fix_help="Put the real one first.",
    summary="Some parsers are misled by a meta tag that is only text.",
    is_fixable=True,
    needs_bytes=True,
)
def check_prescan_misled(analysis: Analysis) -> Iterator[Violation]:
    verdict = analysis.verdict
    if verdict.source != "meta" or analysis.is_ascii or not analysis.is_decoded_correctly:
        return
    if (
        (prescan := _sniff_with_prescan_only(analysis)).source == "meta"
        and prescan.encoding
        and not analysis.is_correct_encoding(prescan.encoding)
    ):
        yield Violation(
            "Parsers that only prescan the bytes know nothing of scripts and titles, so they take this for the "
            f"declaration and use {prescan.encoding}, while browsers end up on {verdict.encoding}."
            f"{format_misdecoding_example(analysis, prescan.encoding)}",
            "Put the real meta tag first in the head.",
            prescan.span,
            snippets=build_file_snippets(analysis),
        )


@define_rule(
    "xml-declaration-only",
    "note",
    "Only an XML declaration names the encoding",
    cause="An HTML page has no meta tag, only an XML declaration.",
    fix_help="Add one.",
    is_fixable=True,
    needs_bytes=True,
)
def check_xml_declaration_only(analysis: Analysis) -> Iterator[Violation]:
    verdict = analysis.verdict
    if (
        verdict.source == "xml"
        and analysis.is_page
        and analysis.can_be_relabelled
        and analysis.is_decoded_correctly
        and not analysis.is_ascii
    ):
        yield Violation(
            "The only declaration is the XML one. Browsers honour it in HTML too, but parsers that look only for a "
            "meta tag miss it.",
            "Add a meta tag at the top of the head.",
            verdict.span,
            snippets=build_file_snippets(analysis),
        )


@define_rule(
    "python-label",
    "note",
    "Python reads the label otherwise",
    cause="Python does not know the label, or its codec of that name lacks characters that the page uses.",
    fix_help="The codec that it names, such as `cp932`.",
    needs_bytes=True,
)
def check_python_label(analysis: Analysis) -> Iterator[Violation]:
    """Report a label that Python does not know, or maps to a smaller character set than browsers do."""
    step = analysis.winning_step
    if (
        not step.label
        or analysis.is_ascii
        or not analysis.is_decoded_correctly
        or analysis.detection.mixed_encoding
        or analysis.detection.codec.is_unicode
    ):
        return
    label, codec_name = step.label.strip(), Encoding(analysis.actual_encoding).python_name
    if not (name := get_python_codec_name(label)):
        message = f"{quote_text(label)} is a valid web label for {step.encoding}, but Python does not know it."
    elif not analysis.defects.python_codecs.is_correct_codec(name) and (
        missing_characters := analysis.defects.python_codecs.find_missing_characters(name)
    ):
        message = (
            f"Browsers read {quote_text(label)} as {step.encoding} with Microsoft's and other vendors' extensions. "
            f"This page needs them: Python's strict {name} codec rejects or changes "
            f"{quote_text(' '.join(missing_characters))}."
        )
    else:
        return
    fix = (
        f"In Python, use {codec_name}."
        if codec_name and analysis.defects.python_codecs.is_correct_codec(codec_name)
        else "Decode it as browsers do."
    )
    yield Violation(message, fix, step.span, snippets=_build_python_snippets(analysis))


@define_rule(
    "for-scrapers",
    "note",
    "What programs make of it",
    cause="On every page or response that is not pure ASCII: what `requests` and prescan-only parsers will do.",
    fix_help="The line of Python that it offers.",
    needs_bytes=True,
)
def check_for_scrapers(analysis: Analysis) -> Iterator[Violation]:
    if analysis.is_ascii or (analysis.is_file and analysis.file_type.role != "page" and not analysis.has_header):
        return
    message = _describe_requests_decoding(analysis)
    if analysis.file_type.syntax != "text":
        prescan = _sniff_with_prescan_only(analysis)
        is_correct = analysis.is_correct_encoding(prescan.encoding) and not analysis.detection.mixed_encoding
        action = "use" if prescan.source != "locale" else "find no declaration and fall back to a default such as"
        message += f" Prescan-only parsers {action} {prescan.encoding}, {_describe_outcome(is_correct)}."
    yield Violation(message, "Decode the bytes yourself, with this line.", snippets=_build_python_snippets(analysis))


def _sniff_with_prescan_only(analysis: Analysis) -> Step:
    return find_winning_step(analysis.raw, replace(analysis.context, policy="locale"))


def _build_python_snippets(analysis: Analysis) -> tuple[Snippet, ...]:
    return (Snippet("Python", _format_python_statement(analysis)),)


def _format_python_statement(analysis: Analysis) -> str:
    codec, defects = analysis.detection.codec, analysis.defects
    if (
        analysis.detection.mixed_encoding
        or (defects.mojibake and defects.mojibake.first_confident_chain)
        or defects.is_visual_hebrew
    ):
        return 'text = encodingmatrix.repair(response.content, response.headers.get("content-type")).data.decode()'
    name = codec.python_name or Encoding(codec.name).python_name
    if codec.is_unicode and analysis.transcoded.data.startswith(BOM):
        name = "utf-8-sig" if analysis.is_utf_8 else codec.name.lower().removesuffix("le").removesuffix("be")
    elif codec.web_encoding and not (name and defects.python_codecs.is_correct_codec(name)):
        return f'text = encodingmatrix.decode_as(response.content, "{codec.name.lower()}")'
    errors_argument = ', "replace"' if analysis.transcoded.error_count else ""
    return f'text = response.content.decode("{name}"{errors_argument})'


def _describe_requests_decoding(analysis: Analysis) -> str:
    """Describe how requests decodes the document, mirroring requests.utils.get_encoding_from_headers."""

    def describe_label_outcome(label: str) -> str:
        return _describe_outcome(
            not analysis.detection.mixed_encoding and analysis.defects.python_codecs.is_correct_codec(label)
        )

    label = analysis.context.transport_encoding
    header = analysis.context.content_type or (label and f"text/html; charset={label}")
    if not (header and analysis.has_header):
        return (
            "Python's requests never looks at declarations in the file: served as text with no charset, it is read as "
            f"ISO-8859-1, {describe_label_outcome('iso-8859-1')}."
        )
    essence, *parameters = header.split(";")
    pairs = (parameter.strip().partition("=") for parameter in parameters if "=" in parameter)
    labels = [value.strip("\"' ") for name, _, value in pairs if name.strip("\"' ").lower() == "charset"]
    if labels and not labels[-1]:
        return (
            "The header's charset is empty. Browsers ignore it, but Python's requests then uses UTF-8, "
            f"{describe_label_outcome('utf-8')}."
        )
    if labels and get_python_codec_name(labels[-1]):
        return f"Python's requests obeys the header's {quote_text(labels[-1])}, {describe_label_outcome(labels[-1])}."
    if labels:
        return (
            f"Python does not know the header's {quote_text(labels[-1])}, so requests uses UTF-8, "
            f"{describe_label_outcome('utf-8')}."
        )
    if "text" in essence:
        return (
            "The header has no charset, so Python's requests assumes ISO-8859-1, "
            f"{describe_label_outcome('iso-8859-1')}."
        )
    if "application/json" in essence:
        return f"Python's requests reads JSON as UTF-8, {describe_label_outcome('utf-8')}."
    return "The header has no charset, so Python's requests guesses from the content."


def _describe_outcome(is_correct: bool) -> str:
    return "which is right" if is_correct else "which garbles the text"
