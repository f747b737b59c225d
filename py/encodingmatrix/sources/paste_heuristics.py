"""Distinguish hex and base64 from the words, numbers and identifiers that use the same alphabets."""

from ..lazy import compile_lazily

# The longest English words of hex digits, such as "defaced" and "fabaceae".
_MAX_HEX_WORD_LENGTH = 8
# Phone numbers have at most 15 digits, and card numbers 19.
_MAX_NUMBER_DIGITS = 19
# Random base64 has about 40% of its letters in syllables, and camel case identifiers over 80%.
_MAX_BASE64_SYLLABLE_FRACTION = 0.7
# Shorter strings, such as "A350" and "Qt4", are names.
_MIN_DIGITS = 6
# Up to this length, letters alone are too little evidence of base64.
_MAX_IDENTIFIER_LENGTH = 16
_SAMPLE_LENGTH = 4096

_DIGIT_GROUP = compile_lazily(r"[0-9a-fA-F]++")
_NON_LETTER = compile_lazily("[0-9+/]")
_SYLLABLE = compile_lazily(r"(?=[A-Z]?[a-z]{0,4}[aeiouy]|[AEIOU])[A-Z]?[a-z]{2,}+")
_CONTROL_BYTE = compile_lazily(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f\x7f]")
# A BOM, or Latin or Cyrillic code units in either byte order.
_UTF_16_TEXT = compile_lazily(rb"(?s)(?:\xff\xfe|\xfe\xff).*|(?:.[\0\4]){2,}|(?:[\0\4].){2,}")
# Up to this size, control bytes cannot be explained by compression or by a packet's headers.
_MAX_SHORT_BYTES = 20


def is_plausible_hex(text: str) -> bool:
    """Check whether `text`, which has only hex digits and separators, is bytes rather than a word or a number."""
    if len(text) > _SAMPLE_LENGTH:
        return True
    groups = _DIGIT_GROUP.findall(text)
    digits, group_lengths = "".join(groups), set(map(len, groups))
    is_paired = group_lengths == {2} and len(groups) > 1
    has_punctuation = "-" in text or ":" in text
    if has_punctuation and not is_paired:  # A UUID, a date or a phone number.
        return False
    if digits.isdigit():
        # A phone number in pairs starts with one such as 01, which is a control byte.
        is_byte_list = is_paired and not has_punctuation and _is_text_like(bytes.fromhex(digits))
        return is_byte_list or len(digits) > _MAX_NUMBER_DIGITS
    if digits.isalpha():
        return is_paired or max(group_lengths) > _MAX_HEX_WORD_LENGTH
    return is_paired or (len(digits) >= _MIN_DIGITS and _is_text_like(bytes.fromhex(digits)))


def is_plausible_base64(digits: str, data: bytes) -> bool:
    """Check whether the unpadded `digits`, which decode to `data`, are base64 rather than words."""
    sample = digits[:_SAMPLE_LENGTH]
    if sample in (sample.lower(), sample.upper()) or not _is_text_like(data):
        return False
    if len(sample) < _MIN_DIGITS or not (len(sample) > _MAX_IDENTIFIER_LENGTH or _NON_LETTER.search(sample)):
        return False
    syllable_length = sum(map(len, _SYLLABLE.findall(sample)))
    return syllable_length < _MAX_BASE64_SYLLABLE_FRACTION * sum(map(str.isalpha, sample))


def _is_text_like(data: bytes) -> bool:
    """Return False for short `data` with a control byte, unless it may be UTF-16."""
    return len(data) > _MAX_SHORT_BYTES or bool(_UTF_16_TEXT.fullmatch(data)) or not _CONTROL_BYTE.search(data)
