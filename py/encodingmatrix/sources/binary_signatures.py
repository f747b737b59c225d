"""Identify a binary format with puremagic's signatures. The web app downloads them only when this is imported."""

import puremagic

# A text format, such as XML or vCard, has its signature before this offset.
_MIN_BINARY_SIGNATURE_OFFSET = 256
_MIN_CONCLUSIVE_SIGNATURE_BYTES = 5
_DESCRIPTION_BY_SUFFIX = {
    ".tar": "a tar archive",
    ".bz2": "bzip2-compressed data",
    ".exe": "a program",
}


def describe_signature(head: bytes, default: str, *, has_binary_header: bool) -> str | None:
    """Describe the format whose signature `head` has, as `default` if it is a rare one, or return None.

    Text can start with the same letters as a signature, such as "BM" or "8BPS". Such a signature counts only with
    `has_binary_header`.
    """
    try:
        matches = puremagic.magic_string(head)
    except puremagic.PureError:
        return None
    # A negative offset counts from the end of the file, which `head` need not include.
    descriptions = [
        _describe_match(match)
        for match in matches
        if match.offset >= 0 and len(match.byte_match) > 1 and (has_binary_header or _is_conclusive(match))
    ]
    return next(filter(None, descriptions), default) if descriptions else None


def _is_conclusive(match: puremagic.PureMagicWithConfidence) -> bool:
    signature = match.byte_match.strip(b"\0")
    is_long = len(signature) >= _MIN_CONCLUSIVE_SIGNATURE_BYTES
    return is_long and (b"\0" in signature or match.offset >= _MIN_BINARY_SIGNATURE_OFFSET)


def _describe_match(match: puremagic.PureMagicWithConfidence) -> str | None:
    """Describe a common format. The signatures of rare ones are too often shared to name the format reliably."""
    if match.extension in _DESCRIPTION_BY_SUFFIX:
        return _DESCRIPTION_BY_SUFFIX[match.extension]
    if match.mime_type.startswith(("audio/", "video/")):
        return "audio or video"
    name = match.extension.lstrip(".").upper()
    if match.mime_type.startswith("image/") and name and match.byte_match[:2].isalnum():
        return f"{'an' if name[0] in 'AEIO' else 'a'} {name} image"
    return None
