"""Decode the names of zip entries. Without the UTF-8 flag, they are in the encoding of the system that wrote them."""

import struct
import zlib
from collections.abc import Iterable
from zipfile import ZipInfo

from ..decoding import REPLACEMENT_CHARACTER
from ..decoding.codec import CODEC_BY_NAME, UTF_8, Codec
from ..lazy import IMPORT_LOCK

_UTF_8_FLAG = 1 << 11
_UNICODE_PATH_FIELD = 0x7075
# The format's default, which zipfile has applied. It maps every byte, so encoding recovers the original name.
_IBM_437 = "cp437"
_MAX_SAMPLE_NAMES = 64

# Windows writes names in its OEM code page, so these are far more common in archives than in other text.
_OEM_LOG_PRIORS = (
    *((name, 7.0) for name in "IBM437 IBM720 IBM737 IBM775 IBM850 IBM852 IBM857 IBM862 IBM866".split()),
    *((name, 3.0) for name in "Big5 EUC-KR GBK Shift_JIS windows-874".split()),
)
# Scripts and old Unix systems write names in other ASCII-compatible encodings.
_LEGACY_NAMES = frozenset(name for name, codec in CODEC_BY_NAME.items() if codec.is_ascii_compatible) - {UTF_8.name}


def decode_entry_names(infos: list[ZipInfo]) -> list[str]:
    """Return each entry's name, with "/" as the separator.

    Backslashes are replaced after decoding, since the trail byte of a Shift_JIS character can be 0x5C.
    """
    names = [_get_declared_name(info) for info in infos]
    undecoded_names = dict.fromkeys(name for name in names if isinstance(name, bytes))
    decoded = _decode_undeclared_names(undecoded_names) if undecoded_names else {}
    return [(decoded[name] if isinstance(name, bytes) else name).replace("\\", "/") for name in names]


def is_name_legacy(info: ZipInfo) -> bool:
    """Check whether the entry has no name in UTF-8, declared or not."""
    name = _get_declared_name(info)
    return isinstance(name, bytes) and bool(UTF_8.count_errors(name))


def _get_declared_name(info: ZipInfo) -> str | bytes:
    """Get the entry's name, as bytes if the entry does not declare its encoding."""
    name = info.orig_filename.partition("\0")[0]
    if info.flag_bits & _UTF_8_FLAG:
        return name
    name_bytes = name.encode(_IBM_437)
    return _parse_unicode_path_field(info.extra, name_bytes) or (name if name_bytes.isascii() else name_bytes)


def _parse_unicode_path_field(extra: bytes, name_bytes: bytes) -> str | None:
    """Extract the name in Info-ZIP's Unicode path field, unless its checksum shows that the entry was renamed since."""
    expected_prefix, offset = struct.pack("<BL", 1, zlib.crc32(name_bytes)), 0
    while offset + 4 <= len(extra):
        field_id, size = struct.unpack_from("<HH", extra, offset)
        offset += 4 + size
        if field_id == _UNICODE_PATH_FIELD and (field := extra[offset - size : offset]).startswith(expected_prefix):
            return field.removeprefix(expected_prefix).decode(errors="replace").partition("\0")[0]
    return None


def _decode_undeclared_names(names: Iterable[bytes]) -> dict[bytes, str]:
    """Decode `names` jointly. Valid UTF-8 names are detected separately, since another tool may have added them."""
    utf_8_names: list[bytes] = []
    legacy_names: list[bytes] = []
    for name in names:
        (legacy_names if REPLACEMENT_CHARACTER in name.decode(errors="replace") else utf_8_names).append(name)
    decoded: dict[bytes, str] = {}
    legacy_codec = None
    if legacy_names:
        legacy_codec = _detect_codec(legacy_names, _LEGACY_NAMES)
        decoded = {name: _decode_losslessly(name, legacy_codec) for name in legacy_names}
    if utf_8_names:
        among = frozenset((UTF_8.name, legacy_codec.name)) if legacy_codec else _LEGACY_NAMES | {UTF_8.name}
        codec = _detect_codec(utf_8_names, among, legacy_codec)
        decoded |= {name: _decode_losslessly(name, codec) for name in utf_8_names}
    return decoded


def _detect_codec(names: list[bytes], among: frozenset[str], sibling_codec: Codec | None = None) -> Codec:
    """Detect the codec of `names`. `sibling_codec` is that of the archive's other names."""
    with IMPORT_LOCK:
        from ..detection import EncodingPriors, detect_encoding

    sample = _build_sample(names)
    # Most archives with valid UTF-8 names come from systems that use UTF-8, so the code pages lose their advantage.
    is_utf_8 = UTF_8.name in among
    priors = EncodingPriors(
        declared=(sibling_codec,) if sibling_codec else (),
        among=among,
        container_log_priors=() if is_utf_8 else _OEM_LOG_PRIORS,
    )
    return detect_encoding(sample, priors).codec


def _build_sample(names: list[bytes]) -> bytes:
    """Join the distinct non-ASCII path components, so that a directory counts once. A trail byte is never "/"."""
    parts = list(dict.fromkeys(part for name in names for part in name.split(b"/") if not part.isascii()))
    return b"\n".join(parts[:: len(parts) // _MAX_SAMPLE_NAMES + 1])


def _decode_losslessly(name: bytes, codec: Codec) -> str:
    """Decode `name`, falling back to IBM437 if it is invalid in `codec`, so that distinct names stay distinct."""
    text = codec.decode(name)
    return name.decode(_IBM_437) if REPLACEMENT_CHARACTER in text else text
