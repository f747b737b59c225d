"""Typos of people who type in two scripts. They resemble mojibake, and are more common."""

from ..lazy import compile_lazily

_LATIN_BY_CAPITAL = dict(zip("АВЕКМНОРСТХΑΒΕΚΜΝΟΡΤΧ", "ABEKMHOPCTXABEKMNOPTX", strict=True))
_LATIN_HOMOGLYPHS = "aceiopxyABCEHIKMOPTX"
_TO_CYRILLIC = str.maketrans(_LATIN_HOMOGLYPHS, "асеіорхуАВСЕНІКМОРТХ")
_MIXED_SCRIPTS = compile_lazily("[Ά-ي](?:(?<=[A-Za-z].)|[A-Za-z])")
_HOMOGLYPH_INITIAL = compile_lazily(rf"[{''.join(_LATIN_BY_CAPITAL)}](?<!\w.)(?=[A-Za-z]{{2}})")
_CYRILLIC_WORD_WITH_HOMOGLYPHS = compile_lazily(
    rf"\b(?![Ѐ-џ]++\b)(?=(?:[{_LATIN_HOMOGLYPHS}]*+[Ѐ-џ]){{3}})[Ѐ-џ{_LATIN_HOMOGLYPHS}]++\b"
    # Ukrainian is often typed with a Latin i, even in short words.
    r"|\b(?![Ѐ-џ]++\b)(?=[iI]*+[Ѐ-џ])[Ѐ-џiI]++\b"
)
_ISOLATED_LATIN_LETTER = compile_lazily(
    "[A-Za-z](?:(?<=[ά-џ]{2}.)(?=[ά-џ]{2})|(?<=[Ά-џ]{3}.)(?=[ά-џ])|(?<=[Ά-џ].)(?=[ά-џ]{3}))"
)
_RUSSIAN_WORD = compile_lazily("[а-я]{6}")
_ISOLATED_CYRILLIC_LETTER = compile_lazily(r"\b[а-я](?=[a-z]{2,}+\b)|(?<=[A-Za-z]{2})[а-я]\b")
_SCRIPT_BOUNDARY = compile_lazily("[A-Za-z](?=[ά-џא-ي]{3})|[ά-џא-ي]{3}(?=[A-Za-z])")


def remove_mixed_script_typos(text: str) -> tuple[str, int]:
    """Return `text` without letters from the wrong script or missing spaces between scripts, and the typo count."""
    if not _MIXED_SCRIPTS.search(text):
        return text, 0
    text, word_count = _CYRILLIC_WORD_WITH_HOMOGLYPHS.subn(lambda word: word[0].translate(_TO_CYRILLIC), text)
    text, initial_count = _HOMOGLYPH_INITIAL.subn(lambda initial: _LATIN_BY_CAPITAL[initial[0]], text)
    text, latin_count = _ISOLATED_LATIN_LETTER.subn("", text)
    text, cyrillic_count = _ISOLATED_CYRILLIC_LETTER.subn("", text) if _RUSSIAN_WORD.search(text) else (text, 0)
    text, boundary_count = _SCRIPT_BOUNDARY.subn(r"\g<0> ", text)
    return text, word_count + initial_count + latin_count + cyrillic_count + boundary_count
