"""Labels and the 40 decoders of the Encoding Standard. Knows nothing of HTML."""

from .decoder import ASCII_BYTES, CHUNK_BYTES, HIGH_BYTES, REPLACEMENT_CHARACTER, Character, bytes_present
from .decoders import (
    SWALLOWING,
    characters,
    count_all_errors,
    count_errors,
    decode_as,
    decode_span,
    decoder_for,
    error_spans,
    python_codec,
    swallows,
)
from .encodings import (
    ASCII_COMPATIBLE,
    ASCII_INCOMPATIBLE,
    ASCII_WHITESPACE,
    BOM_BY_ENCODING,
    ENCODING_BY_LABEL,
    MULTI_BYTE,
    SINGLE_BYTE,
    UTF_16,
    Encoding,
    encoding_to_string,
    normalize_label,
    require_encoding,
    sniff_bom,
)
from .groups import group_by_reading
from .iso_2022_jp import ISO_2022_JP_CONTROLS, ISO_2022_JP_ESCAPE, TO_ASCII, TO_ROMAN, iso_2022_jp_runs
from .single_byte import single_byte_table
from .unicode import UTF_8_SEQUENCE

__all__ = [
    "ASCII_BYTES",
    "ASCII_COMPATIBLE",
    "ASCII_INCOMPATIBLE",
    "ASCII_WHITESPACE",
    "BOM_BY_ENCODING",
    "CHUNK_BYTES",
    "ENCODING_BY_LABEL",
    "HIGH_BYTES",
    "ISO_2022_JP_CONTROLS",
    "ISO_2022_JP_ESCAPE",
    "MULTI_BYTE",
    "REPLACEMENT_CHARACTER",
    "SINGLE_BYTE",
    "SWALLOWING",
    "TO_ASCII",
    "TO_ROMAN",
    "UTF_8_SEQUENCE",
    "UTF_16",
    "Character",
    "Encoding",
    "bytes_present",
    "characters",
    "count_all_errors",
    "count_errors",
    "decode_as",
    "decode_span",
    "decoder_for",
    "encoding_to_string",
    "error_spans",
    "group_by_reading",
    "iso_2022_jp_runs",
    "normalize_label",
    "python_codec",
    "require_encoding",
    "single_byte_table",
    "sniff_bom",
    "swallows",
]
