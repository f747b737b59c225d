import base64
import gzip

import pytest
from hypothesis import given, strategies as st

from encodingmatrix.limits import InputError
from encodingmatrix.sources.paste import read_paste

KYOTO_SHIFT_JIS = b"\x8b\x9e\x93s"


@pytest.mark.parametrize(
    ("text", "data"),
    [
        pytest.param("8B 9E 93 73", KYOTO_SHIFT_JIS, id="hex"),
        pytest.param("\r\n8b9e\r\n9373\r\n", KYOTO_SHIFT_JIS, id="hex-on-lines"),
        pytest.param("{0x8b, 0x9e, 0x93, 0x73}", KYOTO_SHIFT_JIS, id="c-array"),
        pytest.param("abc[] = {8b, 9e, 93, 73};", KYOTO_SHIFT_JIS, id="array-without-prefixes"),
        pytest.param("8B-9E-93-73", KYOTO_SHIFT_JIS, id="dotnet"),
        pytest.param(
            "00000000: 8b9e 9373 6361 6665                      ...scafe", KYOTO_SHIFT_JIS + b"cafe", id="xxd"
        ),
        pytest.param("00000000  8b 9e 93 73                    |...s|\n00000004", KYOTO_SHIFT_JIS, id="hexdump"),
        pytest.param("i56Tcw==", KYOTO_SHIFT_JIS, id="base64"),
        pytest.param("i56T\ncw", KYOTO_SHIFT_JIS, id="base64-wrapped-unpadded"),
        pytest.param("%8B%9E%93s", KYOTO_SHIFT_JIS, id="percent"),
        pytest.param("a+b%20c", b"a+b c", id="plus-is-not-a-space"),
        pytest.param('"GET /?q=%8B%9E%93s HTTP/1.1" 200', b'"GET /?q=\x8b\x9e\x93s HTTP/1.1" 200', id="log-line"),
        pytest.param("%258B%259E%2593s", KYOTO_SHIFT_JIS, id="percent-doubled"),
        pytest.param("EF BB BF", b"\xef\xbb\xbf", id="hex-without-digits"),
        pytest.param("93 73 82 90", b"\x93s\x82\x90", id="hex-without-letters"),
        pytest.param(r"\x8b\x9e\x93s", KYOTO_SHIFT_JIS, id="escapes"),
        pytest.param(r"b'<p>\x8b\x9e\\x41\'\n'", b"<p>\x8b\x9e\\x41'\n", id="python-repr"),
        pytest.param(r'"caf\303\251"', "café".encode(), id="octal-as-git-prints-it"),
        pytest.param("data:text/html;base64,i56Tcw==", KYOTO_SHIFT_JIS, id="data-url"),
        pytest.param(
            base64.b64encode(gzip.compress(KYOTO_SHIFT_JIS, mtime=0)).decode(), KYOTO_SHIFT_JIS, id="base64-of-gzip"
        ),
    ],
)
def test_read_paste_decodes_escaped_formats_to_exact_bytes(text, data):
    document, note = read_paste(text, "auto")
    assert (document.data, document.already_decoded) == (data, False)
    assert "exactly" in note


@pytest.mark.parametrize(
    "text",
    [
        *("cafÃ©", "Hello", "100% sure", '<a href="a%20b">x</a>', "caf\\xe9 é", "two words"),
        *("facade", "a decade faded", "Internationalization", "getElementsByTagName", "iPhone15Pro", "Big5-HKSCS"),
        *("555-123-4567", "5551234567", "+15551234567", "01 23 45 67 89", "030 1234567", "2024-01-15", "12:30"),
        *("550e8400-e29b-41d4-a716-446655440000", "src/main/java/Example", "50%de remise", "%DATE%", "LIKE '%abc%'"),
    ],
)
def test_read_paste_marks_ordinary_text_as_already_decoded(text):
    document, note = read_paste(text, "auto")
    assert (document.data, document.already_decoded) == (text.encode(), True)
    assert "decoded it already" in note


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [("Поиск: %D0%9F", "Поиск: П"), ("%25D0%259F", "П"), ("%2541", "%41"), ("%u041F%20%uD83D%uDE00", "П 😀")],
)
def test_read_paste_decodes_utf_8_escapes_inside_text(text, expected_text):
    document = read_paste(text, "auto")[0]
    assert (document.data.decode(), document.already_decoded) == (expected_text, True)


def test_explicit_format_overrides_format_detection():
    assert read_paste("cafe", "hex")[0].data == b"\xca\xfe"
    assert read_paste("8B 9E", "text")[0].data == b"8B 9E"


def test_data_url_supplies_content_type():
    assert read_paste("data:text/html;charset=sjis,%8B%9E", "auto")[0].content_type == "text/html;charset=sjis"


@pytest.mark.parametrize(
    ("text", "paste_format", "expected_message"),
    [
        ("8B 9", "hex", "odd number"),
        ("8G", "hex", "'G'"),
        ("é\\x41", "escapes", "not ASCII"),
        ("a!b", "base64", "base64"),
        (" ", "auto", "nothing"),
    ],
)
def test_invalid_paste_raises_input_error_with_cause(text, paste_format, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_paste(text, paste_format)


@given(st.binary(min_size=1, max_size=30).filter(lambda data: b"\0" not in data))
def test_escaped_formats_round_trip(tail):
    data = b"<p>Some ordinary text comes first, so that none of this is taken for binary data. \xe9" * 4 + tail
    percent = "".join(f"%{byte:02X}" for byte in data)
    for text in (data.hex(" "), base64.b64encode(data).decode(), percent, repr(data)):
        assert read_paste(text, "auto")[0].data == data
