"""The view model and the share links of the start screen's mojibake text box."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from ..analysis import Analysis
from ..limits import InputError
from ..links import Link, Settings, make_link
from ..mojibake.strings import ungarble
from ..sources import Document
from ..sources.paste import detect_paste_format, is_partly_escaped, read_paste
from .escaped_text import DecodedText, decode_bytes, decode_percent_escapes
from .grid import format_probability
from .sharing import LinksView, build_link_view
from .styled_text import StyledText, Tone, build_styled_text

# Python cannot be interrupted, so the work per keystroke must be small. The full report has no such limit.
MAX_INPUT_CHARACTERS = 5000
_MAX_BEST_EXCERPT_LENGTH = 1000
_MAX_ALTERNATIVE_EXCERPT_LENGTH = 160
# This document name identifies the text box's share links, so it is part of the link format.
_LINK_DOCUMENT_NAME = "Garbled text"
_DATA_LOSS_NOTE = "Where a mark stands for a letter, that letter is lost for good. Only the original has it."


class CandidateView(TypedDict):
    text: str
    excerpt: StyledText
    steps: list[str]


class MojibakeView(TypedDict):
    tone: Tone
    title: str
    confidence: str
    """The probability that the best candidate, or else the unchanged text, is right."""
    note: str
    best: CandidateView | None
    """None if the unchanged text is the most probable candidate."""
    alternatives: list[CandidateView]


def build_mojibake_view(text: str) -> MojibakeView:
    if len(text) > MAX_INPUT_CHARACTERS:
        title = "That is too long for this box"
        note = f"It takes {MAX_INPUT_CHARACTERS:,} characters. The full report repairs a text of any length."
        return {"tone": "note", "title": title, "confidence": "", "note": note, "best": None, "alternatives": []}
    result = ungarble(text)
    alternatives = [(alternative.text, alternative.steps) for alternative in result.alternatives]
    best = DecodedText(result.text, result.steps, result.confidence, result.sure)
    paste_format = detect_paste_format(text)
    is_written_bytes = False
    if paste_format == "percent":
        alternatives = [(result.text, result.steps)] if result.steps else []
        best = _unescape_candidate(best)
    elif paste_format != "text" and not result.steps and (decoded := _decode_pasted_bytes(text)):
        best, alternatives, is_written_bytes = decoded, [], True
    tone, title = _summarize_candidate(best, is_lost=result.lost, is_written_bytes=is_written_bytes)
    return {
        "tone": tone,
        "title": title,
        "confidence": f"{format_probability(best.confidence, greater_than_prefix='over ')} confidence",
        "note": _DATA_LOSS_NOTE if result.lost else "",
        "best": _build_candidate_view(best.text, best.steps) if best.steps else None,
        "alternatives": [_build_candidate_view(*entry, _MAX_ALTERNATIVE_EXCERPT_LENGTH) for entry in alternatives],
    }


def belongs_in_text_box(text: str, paste_format: str) -> bool:
    """Check whether a paste is text that fits the box, as opposed to bytes, which get a report."""
    if not text.strip() or len(text) > MAX_INPUT_CHARACTERS or paste_format not in ("auto", "text"):
        return False
    detected_format = detect_paste_format(text)
    return detected_format == "text" or (detected_format == "percent" and is_partly_escaped(text))


def build_text_links(text: str, base_url: str) -> LinksView:
    """Build a share link for `text`. It is an ordinary link to pasted text, so the CLI can open it too."""
    document = replace(read_paste(text, "text")[0], name=_LINK_DOCUMENT_NAME)
    url = make_link(base_url, Link(document, Settings(suspected=True)))
    description = "It contains the text itself, so anyone who has the link can read that."
    return {"links": [build_link_view(url, "Link to this text", description)], "note": ""}


def extract_text_box_content(document: Document) -> str:
    """Extract the text of `document` if it is from a link of `build_text_links` and fits the box, and otherwise ""."""
    text = document.data.decode(errors="replace") if document.name == _LINK_DOCUMENT_NAME else ""
    return text if len(text) <= MAX_INPUT_CHARACTERS else ""


def _summarize_candidate(best: DecodedText, *, is_lost: bool, is_written_bytes: bool) -> tuple[Tone, str]:
    if is_written_bytes:
        return "note", "This may be bytes, written out"
    if is_lost:
        return (
            "warning",
            "The right text, but letters were lost" if best.steps and best.is_sure else "Letters were lost",
        )
    if best.steps:
        return ("ok", "The right text") if best.is_sure else ("warning", "Probably the right text")
    return ("ok", "This does not look garbled") if best.is_sure else ("note", "This is probably not garbled")


def _unescape_candidate(candidate: DecodedText) -> DecodedText:
    unescaped = decode_percent_escapes(candidate.text)
    steps, confidence = (*unescaped.steps, *candidate.steps), candidate.confidence * unescaped.confidence
    return DecodedText(unescaped.text, steps, confidence, candidate.is_sure and unescaped.is_sure)


def _decode_pasted_bytes(text: str) -> DecodedText | None:
    """Return the decoded text if `text` represents non-ASCII bytes, for example as hex."""
    try:
        analysis = Analysis(read_paste(text, "auto")[0])
    except InputError:
        return None
    return None if analysis.document.already_decoded or analysis.raw.is_ascii else decode_bytes(analysis)


def _build_candidate_view(text: str, steps: Sequence[str], max_length: int = _MAX_BEST_EXCERPT_LENGTH) -> CandidateView:
    excerpt = text if len(text) <= max_length else f"{text[:max_length]}…"
    return {"text": text, "excerpt": build_styled_text(excerpt, is_prose=True), "steps": list(steps)}
