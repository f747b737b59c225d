"""Decodes HTML character references."""

import re

from ..lazy import compile_lazily

_REFERENCE = compile_lazily(r"&(?:#0*([0-9]++);?|#[xX]0*([0-9a-fA-F]++);?|([a-zA-Z0-9]++(?:;|(?!=))))")


def resolve_references(value: bytes) -> str:
    """Decode the references in the attribute `value`, accurately enough to compare it with ASCII keywords.

    `html.unescape` is unsuitable: it drops control characters, and so accepts labels that browsers reject.
    """
    return _REFERENCE.sub(_resolve_reference, value.decode("latin-1"))


def _resolve_reference(match: re.Match[str]) -> str:
    decimal, hexadecimal, name = match.groups()
    if name:
        from html.entities import html5

        return html5.get(name, match[0])
    code_point = int((decimal or hexadecimal)[:4], 10 if decimal else 16)
    return chr(code_point) if 0 < code_point < 0x80 else "\ufffd"


def unescape_text(text: str) -> str:
    """Decode the references in `text`, for display."""
    if "&" not in text:
        return text
    # Imported lazily, because loading the entity table takes as long as analyzing a small page.
    import html

    return html.unescape(text)
