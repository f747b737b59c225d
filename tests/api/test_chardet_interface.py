"""`import encodingmatrix as chardet` works for the ways in which programs call chardet."""

import inspect
import random
import tracemalloc

import chardet
import pytest

import encodingmatrix as em
from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from tests.guessing.sentences import SENTENCES

RUSSIAN, JAPANESE, FRENCH, CHINESE, KOREAN = (SENTENCES[tag][1] for tag in ("ru", "ja", "fr", "zh-Hans", "ko"))
ASCII_LINES = b"2024-05-01 12:00:00 GET /index.html 200\n" * 40_000
CP1251_TEXT = RUSSIAN.encode("cp1251")
TEXTS_AND_CODECS = [
    *((RUSSIAN, codec) for codec in ("cp1251", "koi8-r", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
    *((JAPANESE, codec) for codec in ("cp932", "euc-jp", "utf-16-le")),
    (f"{JAPANESE}OK", "iso2022_jp"),
    (CHINESE, "gb18030"),
    (KOREAN, "cp949"),
    (FRENCH, "cp1252"),
]


def detect_in_chunks(data, chunk_size=100_003, **options):
    detector = em.UniversalDetector(**options)
    for start in range(0, len(data), chunk_size):
        detector.feed(data[start : start + chunk_size])
    return detector.close()


@pytest.mark.parametrize("name", ["detect", "detect_all", "UniversalDetector"])
def test_interface_accepts_each_chardet_parameter_by_position_and_by_keyword(name):
    parameters = inspect.signature(getattr(chardet, name)).parameters.values()
    values = {p.name: CP1251_TEXT if p.default is p.empty else p.default for p in parameters}
    positional_values = [values[p.name] for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    for result in getattr(em, name)(**values), getattr(em, name)(*positional_values):
        if name == "UniversalDetector":
            result.feed(byte_str=CP1251_TEXT)
            result = result.close()
        assert (result[0] if name == "detect_all" else result) == em.detect(CP1251_TEXT)


@pytest.mark.parametrize("name", ["EncodingEra", "LanguageFilter"])
def test_enum_has_chardet_values(name):
    assert dict(getattr(em, name).__members__) == dict(getattr(chardet, name).__members__)


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (CP1251_TEXT, {"include_encodings": iter(["koi8-r"])}, "koi8-r"),
        (b"plain" + CP1251_TEXT, {"max_bytes": 5}, "ascii"),
        (b"", {"empty_input_encoding": "utf-8"}, "utf-8"),
        (b"", {"empty_input_encoding": None}, None),
        (b"plain", {"exclude_encodings": ["us-ascii"], "no_match_encoding": "latin-1"}, "latin-1"),
        (RUSSIAN.encode("cp866"), {"encoding_era": em.EncodingEra.DOS}, "ibm866"),
    ],
)
def test_detect_applies_chardet_option(data, options, expected):
    assert em.detect(data, **options)["encoding"] == expected


def test_detect_omits_encodings_outside_era():
    assert em.detect(RUSSIAN.encode("cp866"), encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"] != "ibm866"


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"max_bytes": 0}, em.InputError, "max_bytes .* 0"),
        ({"exclude_encodings": ["cp9"]}, em.InputError, "cp9"),
        ({"among": ["gbk"], "include_encodings": ["gbk"]}, em.InputError, "not both"),
        ({"langauge": "ru"}, TypeError, "langauge"),
    ],
)
def test_detector_rejects_invalid_option(options, error_type, message):
    with pytest.raises(error_type, match=message):
        em.UniversalDetector(**options)


@pytest.mark.parametrize("data", [b"", b"plain", b"\xe4\xe0", CP1251_TEXT, b"\x89PNG\r\n\x1a\n"])
def test_detect_all_is_sorted_and_starts_with_detect(data):
    candidates = em.detect_all(data, ignore_threshold=True)
    confidences = [candidate["confidence"] for candidate in candidates]
    assert (candidates[0], confidences) == (em.detect(data), sorted(confidences, reverse=True))
    assert em.detect_all(data) == ([item for item in candidates if item["confidence"] > 0.2] or candidates)


def test_detect_all_accepts_data_over_document_limit():
    data = ASCII_LINES * (MAX_DOCUMENT_BYTES // len(ASCII_LINES) + 1) + CP1251_TEXT
    assert em.detect_all(data)[0]["encoding"] == em.detect(CP1251_TEXT)["encoding"]


@pytest.mark.parametrize(("text", "codec"), TEXTS_AND_CODECS, ids=lambda value: value[:12])
def test_detector_agrees_with_detect_for_any_chunk_size(text, codec):
    data = text.encode(codec)
    for chunk_size in 1, 7, 1000:
        assert detect_in_chunks(data, chunk_size) == em.detect(data)


@pytest.mark.parametrize("separator", ["\n", "\r", ""])
@pytest.mark.parametrize(("text", "codec"), TEXTS_AND_CODECS, ids=lambda value: value[:12])
def test_detector_decodes_long_stream(text, codec, separator):
    expected = (text + separator) * (1_500_000 // len(text.encode(codec)))
    data = expected.encode(codec)
    assert data.decode(detect_in_chunks(data)["encoding"]) == expected


@pytest.mark.parametrize(
    ("common_text", "rare_text", "codec"),
    [
        ("plain ASCII", RUSSIAN, "cp1251"),
        ("plain ASCII", JAPANESE, "iso2022_jp"),
        ("\x1b[1mplain\x1b[0m ~{", JAPANESE, "cp932"),
        ("Le café est déjà fermé près de la rivière.", "Le cœur de ma sœur, 5 €", "iso8859-15"),
        (CHINESE, "😀", "gb18030"),
        (JAPANESE, "①", "euc_jis_2004"),
    ],
)
def test_detector_finds_deciding_line_at_any_offset(common_text, rare_text, codec):
    lines = [common_text] * (6_000_000 // len(common_text.encode(codec)))
    lines.insert(random.Random(codec).randrange(len(lines) * 3 // 4, len(lines)), rare_text)
    data = "\n".join(lines).encode(codec)
    assert data.decode(detect_in_chunks(data)["encoding"]).split("\n") == lines


def test_detector_memory_is_bounded():
    chunk, detector = (RUSSIAN + "\n").encode("cp1251") * 10_000, em.UniversalDetector()
    em.detect(chunk)
    tracemalloc.start()
    for _ in range(40):
        detector.feed(chunk)
    retained_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert retained_bytes < 4 * len(chunk)


def test_detector_is_done_only_after_enough_non_ascii_text():
    detector = em.UniversalDetector()
    for _ in range(5):
        detector.feed(ASCII_LINES)
    assert (detector.done, detector.result["encoding"]) == (False, None)
    detector.feed((CP1251_TEXT + b"\n") * 80_000)
    assert (detector.done, detector.result["encoding"]) == (True, em.detect(CP1251_TEXT)["encoding"])


def test_detector_needs_reset_after_close():
    detector = em.UniversalDetector()
    detector.feed(CP1251_TEXT)
    assert (detector.close(), detector.close(), detector.done) == (detector.result, detector.result, True)
    with pytest.raises(ValueError, match="reset"):
        detector.feed(b"more")
    detector.reset()
    detector.feed(memoryview("é".encode() * 30))
    assert (detector.done, detector.close()["encoding"]) == (False, "utf-8")
