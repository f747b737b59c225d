"""The encoding that each of Firefox, Chromium and WebKit chooses."""

from dataclasses import dataclass
from typing import Literal, Unpack

from ..decoding import Encoding
from ..fallbacks import parse_host
from ..limits import require_document_bytes
from ..span import Span
from . import stages
from .context import Context, ContextKeywords
from .detectors import Chardetng, CompactEncDet, Detectors, load_installed_detectors, run_chardetng, run_compact_enc_det
from .policies import CHROMIUM_FALLBACK_STAGES, build_declaration_stages, run_until_winner
from .raw_bytes import RawBytes, StageResult
from .verdict import DECLARED_SOURCES, EncodingSource

Browser = Literal["Firefox", "Chromium", "WebKit"]

# TCP's initial congestion window: how much a server may send before the first acknowledgement.
_INITIAL_WINDOW_BYTES = 14_000


@dataclass(frozen=True, slots=True)
class BrowserChoice:
    """One browser's encoding. `predicted` is true if the language model replaced a detector that is unavailable."""

    browser: Browser
    encoding: Encoding
    source: EncodingSource
    reason: str
    span: Span | None
    predicted: bool


def browsers(data: bytes, **context: Unpack[ContextKeywords]) -> tuple[BrowserChoice, ...]:
    """Return the choices of Firefox, Chromium and WebKit for `data`. The `witness` extra adds Firefox's detector."""
    return compute_browser_choices(
        RawBytes(require_document_bytes(data)), Context(**context), load_installed_detectors()
    )


def compute_browser_choices(
    raw: RawBytes, context: Context, detectors: Detectors | None = None
) -> tuple[BrowserChoice, ...]:
    """Compute the choices of Firefox, Chromium and WebKit, predicting the result of any detector not in `detectors`."""
    chardetng, compact_enc_det = detectors or Detectors()

    def compute_choice(
        browser: Browser, meta_stage: stages.Stage, *fallback_stages: stages.Stage, is_exact: bool = True
    ) -> BrowserChoice:
        step = run_until_winner((*build_declaration_stages(meta_stage), *fallback_stages), raw, context)
        assert step.encoding
        predicted = not (is_exact or step.source in DECLARED_SOURCES or raw.is_ascii)
        return BrowserChoice(browser, step.encoding, step.source, step.reason, step.span, predicted)

    firefox_fallbacks = (
        (_build_chardetng_stage(chardetng),)
        if chardetng
        else (stages.detect_from_content, stages.get_tld_default, stages.get_firefox_default)
    )
    chromium_fallbacks = (
        (_build_compact_enc_det_stage(compact_enc_det), stages.get_chromium_tld_default, stages.get_locale_default)
        if compact_enc_det
        else CHROMIUM_FALLBACK_STAGES
    )
    return (
        compute_choice("Firefox", stages.check_firefox_meta, *firefox_fallbacks, is_exact=bool(chardetng)),
        compute_choice("Chromium", stages.check_chromium_meta, *chromium_fallbacks, is_exact=bool(compact_enc_det)),
        compute_choice("WebKit", stages.check_webkit_meta, stages.get_webkit_default),
    )


def _build_chardetng_stage(detector: Chardetng) -> stages.Stage:
    def run_stage(raw: RawBytes, context: Context) -> StageResult:
        encoding, host = run_chardetng(raw, context, detector), parse_host(context.url)
        if raw.is_utf_8 and encoding not in (Encoding.UTF_8, Encoding.ISO_2022_JP):
            excluded_guess = "ISO-2022-JP for a page" if raw.is_iso_2022_jp else "UTF-8 for a served page"
            cause = "finds only ASCII" if raw.is_ascii and not raw.is_iso_2022_jp else f"never guesses {excluded_guess}"
            default_description = f"its default for .{host.tld}" if host.tld else "its default"
            return stages.build_stage_result("tld", encoding, f"Firefox {cause}, and takes {default_description}.")
        return stages.build_stage_result(
            "content", encoding, f"Its detector, chardetng, guesses this from the text{_format_tld_hint(context)}."
        )

    return run_stage


def _build_compact_enc_det_stage(detector: CompactEncDet) -> stages.Stage:
    def run_stage(raw: RawBytes, context: Context) -> StageResult:
        if (ascii_result := stages.check_chromium_ascii_prefix(raw, context)).steps:
            return ascii_result
        reason = f"Its detector, compact_enc_det, guesses this from the text{_format_tld_hint(context)}."
        if raw.ascii_prefix_length > _INITIAL_WINDOW_BYTES and not parse_host(context.url).is_file:
            reason += " It sees only the first part to arrive, so over a slow network it may take windows-1252."
        return stages.build_stage_result("content", run_compact_enc_det(raw, context, detector), reason)

    return run_stage


def _format_tld_hint(context: Context) -> str:
    return f", with .{tld} as a hint" if (tld := parse_host(context.url).tld) not in (None, "com") else ""
