"""Generates a document that puts lead bytes before markup characters, none of which changes the structure."""

LEAD_BYTES = b"\x80\x81\x8b\x9f\xa1\xc2\xe0\xf0\xfe"
MARKUP_CHARACTERS = b"><\"'&=/\\] `"
_TEMPLATES = (
    b"<p>a%sb</p>",
    b'<p title="a%sb">c</p>',
    b"<p title='a%sb'>c</p>",
    b"<p title=a%sb>c</p>",
    b"<!--a%sb-->",
)


def build_probe_document() -> bytes:
    """Build a document with each markup character after each lead byte, in text, attribute values and comments."""
    pairs = [bytes([lead, character]) for lead in LEAD_BYTES for character in MARKUP_CHARACTERS]
    return b"<!doctype html>\n<title>Probe</title>\n" + b"".join(
        template % pair + b"\n" for template in _TEMPLATES for pair in pairs
    )
