"""The detection pipeline: byte structure decides where it can, and the language model decides otherwise.

The rarely needed stages are imported lazily, since together they take longer to import than most detections take.
"""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, partial

from ..decoding import BOM, UTF_16, Encoding, count_errors, count_utf_8_characters
from ..decoding.codec import CODEC_BY_NAME, UTF_8, Codec
from ..decoding.conclusive_utf_8 import is_conclusive_utf_8
from ..decoding.strict_decoding import StrictDecodingCache
from ..guessing import Guesser
from ..guessing.evidence import has_control_bytes
from ..lazy import IMPORT_LOCK, compile_lazily
from .appended_utf_16 import Utf16Sections, find_appended_utf_16
from .ebcdic import has_sparse_ebcdic_whitespace, may_be_ebcdic, rank_ebcdic
from .legacy import WINDOWS_1252_CODEC, is_legacy, select_result
from .priors import NO_PRIORS, EncodingPriors
from .ranking import Ranking, iter_rankings
from .result import Candidate, DetectionResult, build_result
from .unicode_forms import detect_structural_codec, detect_utf_16
from .utf_8_markers import may_contain_utf_8

_MAX_CACHED_RESULTS = 8
_MIN_TRUNCATED_ASCII_BYTES = 128
_MIN_PROBABILITY_WITHOUT_FONT_CHECK = 0.99
# A longer text in UTF-16 has a control byte, such as the NUL of a space or a line break.
_MAX_UTF_16_BYTES_WITHOUT_CONTROLS = 256

_JAPANESE_ESCAPE = compile_lazily(rb"\x1b(?:\$[@B]|\(I)")
_ESCAPED_KANA = compile_lazily(rb"\x1b\$[@B](?:[!-~]{2}){0,40}?(?:[$%][!-v]){2}")
_REDUNDANT_ESCAPE = compile_lazily(rb"(?:\A|\x1b\(B)[^\x1b]*+\x1b\(B")
_ISO_2022_JP = Codec(Encoding.ISO_2022_JP)
_UTF_16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UTF_8_RESULT = DetectionResult(UTF_8, "content")


class DetectionCache:
    """A document's bytes, with the results that calls of `detect_encoding` with different priors share."""

    def __init__(self, data: bytes, guesser: Guesser | None = None) -> None:
        self.data = data
        self.guesser = guesser or Guesser(data)
        self.is_ascii = data.isascii()
        self.is_utf_8 = self.is_ascii or count_utf_8_characters(data) is not None
        self.strict_decodings = StrictDecodingCache(data)
        self.result_by_priors: dict[EncodingPriors, DetectionResult] = {}

    @cached_property
    def utf_16_sections(self) -> Utf16Sections:
        return find_appended_utf_16(self.data)


def detect_encoding(
    document: bytes | DetectionCache, priors: EncodingPriors = NO_PRIORS, chosen_codec: Codec | None = None
) -> DetectionResult:
    """Determine the actual encoding of `document`, given the declarations and hints in `priors`.

    `chosen_codec` overrides the result. If it cannot decode all of a mixed document, the other segments are detected.
    """
    if isinstance(document, bytes):
        document = DetectionCache(document)
    if chosen_codec:
        return _apply_chosen_codec(document, priors, chosen_codec)
    results = document.result_by_priors
    if (result := results.get(priors)) is None:
        if len(results) >= _MAX_CACHED_RESULTS:
            results.clear()
        result = results[priors] = _run_stages(document, priors)
    return result


def _apply_chosen_codec(document: DetectionCache, priors: EncodingPriors, codec: Codec) -> DetectionResult:
    data = document.data
    # UTF-16 sections decode without errors, but to NULs.
    if (codec == UTF_8 or is_legacy(codec)) and (0 in data or codec.count_errors(data)):
        result = detect_encoding(document, priors._replace(declared=(codec,), trusted=codec))
        if result.mixed_encoding and result.codec == codec:
            return DetectionResult(codec, "chosen", result.is_confident, result.mixed_encoding)
    return DetectionResult(codec, "chosen")


def _run_stages(document: DetectionCache, priors: EncodingPriors) -> DetectionResult:
    """Return the result of the first stage that recognizes `document`."""
    data = document.data
    if codec := detect_structural_codec(data, priors):
        return DetectionResult(codec, "declared" if codec in priors.declared else "content")
    has_nul = 0 in data
    declares_utf_16 = bool(priors.trusted and priors.trusted.name in UTF_16)
    has_utf_16_bom = data.startswith(_UTF_16_BOMS)
    if has_nul and not (declares_utf_16 or has_utf_16_bom) and document.utf_16_sections:
        return _detect_with_utf_16_sections(document, priors)
    # An inline declaration that is readable as single bytes rules out UTF-16.
    is_declared_utf_8 = priors.declares_utf_8 and document.is_utf_8 and priors.has_inline_declaration
    may_be_utf_16 = has_utf_16_bom or has_nul or has_control_bytes(data)
    if (declares_utf_16 or (may_be_utf_16 and not is_declared_utf_8)) and (
        result := detect_utf_16(document.guesser, priors)
    ):
        return result
    if 0x1B in data and (result := _detect_iso_2022_jp(document, priors)):
        return result
    if may_be_ebcdic(data) and (result := _detect_ebcdic(document, priors)):
        return result
    result = _detect_ascii_compatible(document, priors)
    if not (result.is_confident or document.is_utf_8) and len(data) <= _MAX_UTF_16_BYTES_WITHOUT_CONTROLS:
        return (b" " not in data and len(data) % 2 == 0 and detect_utf_16(document.guesser, priors)) or result
    return result


def _detect_with_utf_16_sections(document: DetectionCache, priors: EncodingPriors) -> DetectionResult:
    """Detect the encoding of the bytes outside the UTF-16 sections, and add those sections to the result."""
    with IMPORT_LOCK:
        from .hidden_markup import reveals_active_markup
        from .mixed_encoding import MixedEncoding

    data, sections = document.data, document.utf_16_sections
    offsets = [0, *(offset for span, _ in sections for offset in span), len(data)]
    remainder = b"".join(data[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True))
    primary = _detect_ascii_compatible(DetectionCache(remainder), priors)
    mixed_encoding = replace(primary.mixed_encoding or MixedEncoding(primary.codec), utf_16_sections=sections)
    combined = primary._replace(mixed_encoding=mixed_encoding)
    if reveals_active_markup(data, combined):
        # Decoding the sections would activate scripts, so the user has to opt in.
        return primary._replace(is_confident=False, suspected=combined)
    return combined


def _detect_iso_2022_jp(document: DetectionCache, priors: EncodingPriors) -> DetectionResult | None:
    """Determine the result for ISO-2022-JP if the escape sequences encode Japanese text, or if browsers obey them."""
    data = document.data
    if not priors.allows(_ISO_2022_JP):
        return None
    result = DetectionResult(_ISO_2022_JP, "declared" if _ISO_2022_JP in priors.declared else "content", language="ja")
    has_japanese_escape = bool(_JAPANESE_ESCAPE.search(data))
    if priors.browser_encoding is Encoding.ISO_2022_JP:
        # Any other decoding would reveal what the escape sequences hide from browsers.
        return result if has_japanese_escape or document.is_ascii else None
    if not has_japanese_escape or (document.is_utf_8 and not document.is_ascii):
        return None
    if not (document.is_ascii and _ESCAPED_KANA.search(data) and not count_errors(data, Encoding.ISO_2022_JP)):
        best = document.guesser.guess_best(priors.url)
        if best.nothing_to_guess or Encoding.ISO_2022_JP not in best.encodings:
            return None
    with IMPORT_LOCK:
        from .hidden_markup import is_iso_2022_jp_safe

    if is_iso_2022_jp_safe(data):
        return result
    # The escapes change which markup is active. If no encoder would write them, that is their only purpose.
    is_malformed = _REDUNDANT_ESCAPE.search(data) or count_errors(data, Encoding.ISO_2022_JP)
    return None if is_malformed else result._replace(is_confident=False)


def _detect_ebcdic(document: DetectionCache, priors: EncodingPriors) -> DetectionResult | None:
    result = _detect_ascii_compatible(document, priors, may_use_lexicon=False)
    if result.language and result.is_confident and has_sparse_ebcdic_whitespace(document.data):
        # Chinese lacks ASCII's whitespace too, and some of its trail bytes are EBCDIC's space.
        return None
    baseline = result.codec
    candidates = rank_ebcdic(document.data, priors, baseline if baseline.is_ascii_compatible else None)
    if not (candidates and candidates[0].codec.is_ebcdic):
        return None
    return build_result(*candidates, basis="declared" if candidates[0].codec in priors.declared else "content")


def _detect_ascii_compatible(
    document: DetectionCache, priors: EncodingPriors, *, may_use_lexicon: bool = True
) -> DetectionResult:
    """Choose between UTF-8, a legacy encoding and a mix of both."""
    data = document.data
    trusted = priors.trusted if priors.trusted and is_legacy(priors.trusted) and priors.allows(priors.trusted) else None
    allows_utf_8 = priors.allows(UTF_8)
    if document.is_ascii and trusted and trusted.web_encoding:
        return DetectionResult(trusted, "declared")
    if priors.among is not None:
        allowed_codecs = [CODEC_BY_NAME[name] for name in sorted(priors.among)]
        if not any(map(is_legacy, allowed_codecs)):
            codec = UTF_8 if allows_utf_8 else allowed_codecs[0]
            return build_result(Candidate(codec, float(codec == UTF_8 and document.is_utf_8)))
    is_utf_8 = allows_utf_8 and document.is_utf_8
    if document.is_ascii or (is_utf_8 and (UTF_8 in priors.declared or is_conclusive_utf_8(data))):
        return _UTF_8_RESULT
    if allows_utf_8 and not (is_utf_8 or trusted) and _is_truncated_utf_8(data):
        return _UTF_8_RESULT

    state = document.guesser.initial_state
    rankings = iter_rankings(state, priors, is_utf_8=is_utf_8)
    result = select_result(next(rankings), priors)
    remaining_rankings = rankings if may_use_lexicon else iter(())
    has_errors = allows_utf_8 and not is_utf_8
    if has_errors and (priors.declares_utf_8 or may_contain_utf_8(document.strict_decodings, result.codec)):
        with IMPORT_LOCK:
            from .invalid_utf_8 import classify_invalid_utf_8

        get_legacy_result = cache(partial(_refine_result, data, priors, result, remaining_rankings))
        return classify_invalid_utf_8(state, priors, result, get_legacy_result)
    return _refine_result(data, priors, result, remaining_rankings)


def _refine_result(
    data: bytes, priors: EncodingPriors, result: DetectionResult, remaining_rankings: Iterator[Ranking]
) -> DetectionResult:
    """Return `result`, or a better one from a font declaration or from the next of `remaining_rankings`."""
    if result.probability < _MIN_PROBABILITY_WITHOUT_FONT_CHECK and _has_vietnamese_font(data, priors):
        # Such a font needs the bytes decoded as windows-1252, however unlike language that is.
        return DetectionResult(WINDOWS_1252_CODEC, "declared" if WINDOWS_1252_CODEC in priors.declared else "content")
    return select_result(ranking, priors) if (ranking := next(remaining_rankings, None)) else result


def _is_truncated_utf_8(data: bytes) -> bool:
    """Check whether `data` is UTF-8 up to an incomplete final sequence."""
    try:
        text, consumed_length = codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError:
        return False
    # A short text can end in a legacy letter that is a lead byte, after bytes that are valid by accident.
    if len(data) - consumed_length > 1 and text.isascii():
        return len(data) >= _MIN_TRUNCATED_ASCII_BYTES or data.startswith(BOM)
    return not text.isascii() and is_conclusive_utf_8(data[:consumed_length])


def _has_vietnamese_font(data: bytes, priors: EncodingPriors) -> bool:
    if 0x3C not in data or not priors.allows(WINDOWS_1252_CODEC):
        return False
    with IMPORT_LOCK:
        from .font_encodings import VIETNAMESE_FONTS, find_font_encoded_texts

    return any(find_font_encoded_texts(data, "latin-1", VIETNAMESE_FONTS))
