import pytest

from encodingmatrix.file_types.declared_language import find_declared_language


@pytest.mark.parametrize(
    ("data", "expected", "expected_without_english"),
    [
        pytest.param(b'<HTML class=a LANG="sl-SI">', "sl-SI", "sl-SI", id="html"),
        pytest.param(b"<feed xml:lang='ja'>", "ja", "ja", id="feed"),
        pytest.param(b"<html lang=en-GB>", "en-GB", None, id="english"),
        pytest.param(b"<html lang=en><body lang=ru>", "en", "ru", id="english-then-body"),
        pytest.param(b"<html lang=en xml:lang=ru>", "en", "ru", id="two-attributes"),
        pytest.param(b"<html><p lang=ru>", None, None, id="other-element"),
        pytest.param(b"<html lang=Russian>", None, None, id="not-a-language-tag"),
        pytest.param(b" " * 4096 + b"<html lang=ru>", None, None, id="after-head"),
    ],
)
def test_find_declared_language_returns_first_tag(data, expected, expected_without_english):
    assert find_declared_language(data) == expected
    assert find_declared_language(data, ignore_english=True) == expected_without_english
