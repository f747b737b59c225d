"""Sniffing for a file that is not a top-level page: its encoding directive decides, or else the page that loads it."""

from collections.abc import Sequence
from dataclasses import replace

from ..decoding import Encoding, normalize_label
from ..file_types.directives import find_directives, has_transcoding_call
from ..file_types.registry import FileType
from .raw_bytes import RawBytes
from .verdict import DECLARED_SOURCES, Step, Verdict


def apply_file_type_rules(
    verdict: Verdict, raw: RawBytes, file_type: FileType, loader_encodings: Sequence[str]
) -> Verdict:
    """Return `verdict`, overridden by a directive in `raw` or by the encoding of a page that loads the file.

    `verdict` is the result of sniffing `raw` as a page.
    """
    if verdict.source in ("bom", "header"):
        return verdict
    for match in find_directives(raw.data, file_type.directives):
        # Sniffing has already handled markup declarations, except those that a program prints.
        is_unsniffed = not match.directive.is_markup or (
            file_type.role == "code" and verdict.source not in DECLARED_SOURCES
        )
        if (
            match.encoding
            and is_unsniffed
            and (match.directive.declares_source_encoding or is_output_in_source_encoding(raw, file_type))
        ):
            reason = f"Its {match.directive.title} says “{match.label}”."
            return _override_verdict(
                verdict, Step("directive", "won", reason, match.encoding, match.label, match.span, match.span)
            )
    if verdict.source not in DECLARED_SOURCES and (
        inherited_encoding := next(filter(None, map(normalize_label, loader_encodings)), None)
    ):
        reason = f"It names no encoding, so it is read like the page that loads it, as {inherited_encoding}."
        return _override_verdict(verdict, Step("loader", "won", reason, inherited_encoding))
    return verdict


def is_output_in_source_encoding(raw: RawBytes, file_type: FileType) -> bool:
    """Check whether the file's bytes reach its reader untranscoded, so that a charset in it describes the file.

    A general-purpose program that is already UTF-8 may name other charsets for unrelated reasons.
    """
    if file_type.role != "code":
        return True
    return not has_transcoding_call(raw.data) and (file_type.syntax == "html" or raw.is_ascii or not raw.is_utf_8)


def assume_actual_encoding(verdict: Verdict, file_type: FileType, actual: Encoding) -> Verdict:
    """Return `verdict` with the `actual` encoding, for a file whose reader is unknown, such as an include."""
    reason = f"This {file_type.title} names no encoding, so whatever reads it has to know that it is {actual}."
    return _override_verdict(verdict, Step("kind", "won", reason, actual))


def _override_verdict(verdict: Verdict, step: Step) -> Verdict:
    """Return `verdict` with `step` as the winner, followed by the declarations that it overrides."""
    assert step.encoding
    declarations = (other for other in verdict.steps if other.source in DECLARED_SOURCES)
    lost_steps = (replace(other, outcome="lost") if other.outcome == "won" else other for other in declarations)
    return replace(
        verdict,
        encoding=step.encoding,
        source=step.source,
        predicted=False,
        reason=step.reason,
        span=step.span,
        steps=(step, *lost_steps),
        chromium=None,
    )
