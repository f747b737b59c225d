"""The stages that policies consist of. Each returns the steps that it would give if no earlier stage had won."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from ..decoding import ASCII_COMPATIBLE, Encoding, sniff_bom
from ..fallbacks import explain_locale, explain_tld, parse_host
from ..file_types import parse_content_type
from ..span import Span
from .context import Context
from .declarations import iter_header_steps
from .detectors import CHROMIUM_SCAN_BYTES
from .prescan import PRESCAN_BYTES
from .raw_bytes import RawBytes, StageResult, limit_steps
from .verdict import EncodingSource, Step
from .xml_declaration import iter_utf_16_prefix_steps, iter_xml_declaration_steps

Stage = Callable[[RawBytes, Context], StageResult]

# No browser's detector returns one of these.
_UNDETECTABLE_ENCODINGS = (
    Encoding.UTF_8,
    Encoding.ISO_8859_3,
    Encoding.ISO_8859_10,
    Encoding.ISO_8859_14,
    Encoding.ISO_8859_15,
    Encoding.ISO_8859_16,
    Encoding.MACINTOSH,
    Encoding.X_MAC_CYRILLIC,
    Encoding.X_USER_DEFINED,
)
_DETECTABLE_ENCODINGS = tuple(encoding for encoding in ASCII_COMPATIBLE if encoding not in _UNDETECTABLE_ENCODINGS)
# Chromium has its own table, in which the Baltic and the Arabic encodings are swapped.
_CHROMIUM_TLDS_BY_ENCODING = {
    Encoding.BIG5: "hk tw",
    Encoding.EUC_KR: "kr",
    Encoding.GBK: "cn",
    Encoding.ISO_8859_2: "hu pl ro si",
    Encoding.ISO_8859_7: "gr",
    Encoding.SHIFT_JIS: "jp",
    Encoding.WINDOWS_1250: "cz hr sk",
    Encoding.WINDOWS_1251: "bg mk rs ru ua",
    Encoding.WINDOWS_1252: "au bd br ca ch de dk et fi fr gb is it nl no pt se tz us",
    Encoding.WINDOWS_1254: "az tr",
    Encoding.WINDOWS_1255: "il",
    Encoding.WINDOWS_1256: "ee lt lv",
    Encoding.WINDOWS_1257: "eg ir",
    Encoding.WINDOWS_1258: "vn",
    Encoding.WINDOWS_874: "th",
}
CHROMIUM_ENCODING_BY_TLD = {
    tld: encoding for encoding, tlds in _CHROMIUM_TLDS_BY_ENCODING.items() for tld in tlds.split()
}


@lru_cache(maxsize=256)
def build_stage_result(
    source: EncodingSource, encoding: Encoding | None, reason: str, span: Span | None = None
) -> StageResult:
    """Build a result with one step, whose outcome is "won" if there is an `encoding` and otherwise "absent"."""
    return StageResult([Step(source, "won" if encoding else "absent", reason, encoding, span=span)])


def _replace_empty_result(result: StageResult, source: EncodingSource, reason: str) -> StageResult:
    """Return `result`, or an "absent" step with `reason` if it has no steps."""
    return result if result.steps else build_stage_result(source, None, reason)


def _restrict_to_syntaxes(syntaxes: tuple[str, ...], context: Context, result: StageResult) -> StageResult:
    """Return `result`, with its winning steps marked as ignored unless the media type has one of `syntaxes`."""
    media_type = parse_content_type(context.content_type)
    if media_type.syntax in syntaxes:
        return result
    explanation = f"It does not count in a document served as {media_type.essence}."
    steps = [
        replace(step, outcome="ignored", problem="wrong-type", reason=f"{step.reason} {explanation}")
        if step.outcome == "won"
        else step
        for step in result.steps
    ]
    return StageResult(steps, result.omitted_count)


def check_bom(raw: RawBytes, _: Context) -> StageResult:
    if bom := sniff_bom(raw.data):
        return build_stage_result(
            "bom", bom[0], f"The file starts with the byte order mark of {bom[0]}.", Span(0, bom[1])
        )
    return build_stage_result("bom", None, "The file starts with no byte order mark that browsers know.")


def check_header(_: RawBytes, context: Context) -> StageResult:
    result = limit_steps(iter_header_steps(context.content_type, context.transport_encoding))
    reason = "The Content-Type header has no charset." if context.content_type else "No Content-Type header is known."
    return _replace_empty_result(result, "header", reason)


def check_utf_16_xml_prefix(raw: RawBytes, context: Context) -> StageResult:
    return _restrict_to_syntaxes(("html", "xml"), context, limit_steps(iter_utf_16_prefix_steps(raw.data)))


def check_firefox_meta(raw: RawBytes, context: Context) -> StageResult:
    return _replace_empty_result(
        _restrict_to_syntaxes(("html",), context, raw.firefox_meta_result), "meta", "No meta tag names an encoding."
    )


def check_chromium_meta(raw: RawBytes, context: Context) -> StageResult:
    return _restrict_to_syntaxes(("html",), context, raw.chromium_meta_result)


def check_webkit_meta(raw: RawBytes, context: Context) -> StageResult:
    return _restrict_to_syntaxes(("html",), context, raw.webkit_meta_result)


def check_prescan_meta(raw: RawBytes, context: Context) -> StageResult:
    return _restrict_to_syntaxes(("html",), context, check_prescan_meta_in_any_type(raw, context))


def check_prescan_meta_in_any_type(raw: RawBytes, _: Context) -> StageResult:
    return _replace_empty_result(
        raw.prescan_meta_result, "meta", f"No meta tag in the first {PRESCAN_BYTES:,} bytes names an encoding."
    )


def check_xml_declaration(raw: RawBytes, context: Context) -> StageResult:
    return _check_xml_declaration_in(raw.data, context)


def check_prescan_xml_declaration(raw: RawBytes, context: Context) -> StageResult:
    return _check_xml_declaration_in(raw.data[:PRESCAN_BYTES], context)


def _check_xml_declaration_in(data: bytes, context: Context) -> StageResult:
    result = _restrict_to_syntaxes(("html", "xml"), context, limit_steps(iter_xml_declaration_steps(data)))
    return _replace_empty_result(result, "xml", "No XML declaration names an encoding.")


def get_media_type_default(_: RawBytes, context: Context) -> StageResult:
    essence, _charset, syntax = parse_content_type(context.content_type)
    if syntax == "xml" or (essence or "").endswith(("/json", "+json")):
        return build_stage_result(
            "default", Encoding.UTF_8, f"A document served as {essence} is UTF-8 unless it says otherwise."
        )
    return StageResult([])


def detect_from_content(raw: RawBytes, context: Context) -> StageResult:
    """Predict what a browser's detector returns for an undeclared document, using the language model."""
    if raw.is_iso_2022_jp and parse_content_type(context.content_type).syntax == "text":
        return build_stage_result(
            "content", Encoding.ISO_2022_JP, "Browsers recognise ISO-2022-JP's escapes in plain text."
        )
    if raw.is_utf_8 and parse_host(context.url).is_file:
        return build_stage_result(
            "content", Encoding.UTF_8, "The bytes are valid UTF-8, which browsers guess for a file on disk."
        )
    if raw.is_ascii:
        return build_stage_result("content", None, "Every byte is ASCII, so browsers have nothing to guess from.")
    if raw.is_utf_8:
        return build_stage_result(
            "content", None, "The bytes are valid UTF-8, but browsers never guess UTF-8 for a served page."
        )
    if raw.has_wide_code_units:
        return build_stage_result(
            "content", None, "NUL bytes lie between the letters, so a detector finds no words to judge."
        )
    if raw.is_mostly_utf_8:
        return build_stage_result(
            "content", None, "The bytes are UTF-8 with flaws, in which a detector finds no legacy language."
        )
    encoding = raw.guess_best(context.url, _DETECTABLE_ENCODINGS).encoding
    reason = f"The text reads best as {encoding}. This is a prediction: each browser has its own detector."
    return build_stage_result("content", encoding, reason)


def check_chromium_ascii_prefix(raw: RawBytes, _: Context) -> StageResult:
    """Return windows-1252 if the prefix that Chromium's detector scans is ASCII."""
    if raw.ascii_prefix_length < min(len(raw.data), CHROMIUM_SCAN_BYTES) or raw.is_iso_2022_jp:
        return StageResult([])
    scope = "" if raw.is_ascii else f" in the first {CHROMIUM_SCAN_BYTES >> 10} KiB"
    return build_stage_result(
        "content", Encoding.WINDOWS_1252, f"Chromium finds only ASCII{scope}, and takes windows-1252."
    )


def detect_from_content_as_chromium(raw: RawBytes, context: Context) -> StageResult:
    """Predict like `detect_from_content`, but accept UTF-8 with a few invalid bytes in a local file."""
    if not parse_host(context.url).is_file or not raw.is_mostly_utf_8:
        return detect_from_content(raw, context)
    if raw.is_iso_2022_jp:
        return detect_from_content(raw, replace(context, url=None))
    return build_stage_result(
        "content", Encoding.UTF_8, "Chromium guesses UTF-8 for a file on disk, even with a few bad bytes."
    )


def get_chromium_tld_default(_: RawBytes, context: Context) -> StageResult:
    tld = parse_host(context.url).tld
    reason = f"Chromium has no guess that it may use, and takes its default for .{tld}."
    return build_stage_result("tld", CHROMIUM_ENCODING_BY_TLD.get(tld or ""), reason)


def get_firefox_default(_: RawBytes, __: Context) -> StageResult:
    return build_stage_result(
        "tld", Encoding.WINDOWS_1252, "Firefox has no guess that it may use, and takes its default."
    )


def get_webkit_default(_: RawBytes, context: Context) -> StageResult:
    encoding, reason = explain_locale(context.locale)
    return build_stage_result("locale", encoding, f"Safari’s engine does not guess. {reason}")


def get_tld_default(_: RawBytes, context: Context) -> StageResult:
    return build_stage_result("tld", *explain_tld(parse_host(context.url)))


def get_locale_default(_: RawBytes, context: Context) -> StageResult:
    return build_stage_result("locale", *explain_locale(context.locale))


def get_html5rw_default(_: RawBytes, __: Context) -> StageResult:
    return build_stage_result("default", Encoding.UTF_8, "With nothing declared, Html5rw assumes UTF-8.")
