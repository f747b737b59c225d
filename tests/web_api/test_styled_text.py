from encodingmatrix.decoding import Encoding, iter_characters
from encodingmatrix.span import Span
from encodingmatrix.web_api.styled_text import decode_styled_text, escape_control_characters


def decode_runs(data, encoding, **options):
    runs = decode_styled_text(data, encoding, Span(0, len(data)), **options)["runs"]
    return [(run["text"], run.get("mark")) for run in runs]


def test_decode_marks_invalid_byte_but_not_literal_replacement_character():
    assert decode_runs(b"a\xff\xef\xbf\xbd", Encoding.UTF_8) == [("a", None), ("FF", "error"), ("\ufffd", None)]


def test_decode_labels_invisible_characters():
    runs = decode_runs("a b\u202e\xa0\x81\u3164".encode(), Encoding.UTF_8)
    assert runs == [("a b", None), *((label, "invisible") for label in ("RLO", "NBSP", "U+0081", "U+3164"))]


def test_decode_marks_only_characters_that_differ_from_reference():
    data = b"\xe9t\xe8"
    runs = decode_runs(data, Encoding.WINDOWS_1250, reference_characters=iter_characters(data, Encoding.WINDOWS_1252))
    assert runs == [("ét", None), ("č", "differs")]


def test_escape_control_characters_escapes_bidi_override():
    assert escape_control_characters("a\u202elmth.exe") == "a<U+202E>lmth.exe"
