import csv

import pytest

import encodingmatrix as em
from tests.shared import DATA_DIRECTORY


def load_table(name):
    return list(csv.DictReader((DATA_DIRECTORY / name).read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", load_table("tld-fallbacks.tsv"), ids=lambda row: row["tld"])
def test_fallback_matches_tld_table(row):
    fallback = em.fallback(f"https://www.example.{row['tld']}/", "th")
    expected = ("windows-874", "locale") if row["encoding"] == "-" else (row["encoding"], "tld")
    assert (fallback.encoding, fallback.source) == expected


@pytest.mark.parametrize("row", load_table("locale-fallbacks.tsv"), ids=lambda row: row["locale"])
def test_fallback_matches_locale_table(row):
    assert em.fallback(locale=row["locale"]).encoding == row["encoding"]


@pytest.mark.parametrize(
    "url",
    ["jp", ".JP", " *.jp ", "a.jp.", "a.jp:8080", '"https://a.jp/"', "<http://a.jp>", "a.jp/b.ru",
     "HTTP://u:p@A.JP.:1/?x.ru#y.ru", "//a.jp",
     "http://a.jp\\@b.ru/", "例え。ｊｐ", "http://a.%6Ap/"],
)  # fmt: skip
def test_fallback_extracts_tld_from_url_variants(url):
    assert em.fallback(url, "ru") == em.Fallback("Shift_JIS", "tld", "The legacy encoding of .jp sites is Shift_JIS.")


@pytest.mark.parametrize(
    ("url", "encoding"),
    [("пример.рф", "windows-1251"), (".РФ", "windows-1251"), ("a.中国", "GBK"), ("a.dev", "windows-1252")],
)
def test_fallback_handles_internationalized_and_unlisted_tlds(url, encoding):
    assert em.fallback(url, "ko").encoding == encoding


@pytest.mark.parametrize(
    "url",
    [None, "", "127.0.0.1", "http://10.0.0.1:80/a.jp", "http://0x7f.1", "http://[::1]/", "::1", "fe80::1", "a.com",
     "file:///a.jp", "about:blank", "data:text/html,a.jp", "/home/a.pl", "C:\\a.pl"],
)  # fmt: skip
def test_fallback_uses_locale_without_usable_tld(url):
    fallback = em.fallback(url, "ko")
    assert (fallback.encoding, fallback.source) == ("EUC-KR", "locale")


@pytest.mark.parametrize(
    ("locale", "encoding"),
    [("zh-Hant-TW", "Big5"), ("zh_TW.UTF-8", "Big5"), ("zh-Hans-HK", "GBK"), ("ru_RU.UTF-8", "windows-1251"),
     ("JA,en;q=0.8", "Shift_JIS"), ("C.UTF-8", "windows-1252"), (None, "windows-1252")],
)  # fmt: skip
def test_fallback_parses_locale_formats(locale, encoding):
    assert em.fallback(locale=locale).encoding == encoding


def test_fallback_rejects_malformed_url():
    with pytest.raises(em.InputError, match="not a URL"):
        em.fallback("http://[oops/")


@pytest.mark.parametrize(("url", "expected_reason"), [
    ("localhost", "localhost has no"), ("localhost:8000", "localhost has no"),
    ("http://intranet/a.jp", "intranet has no"),
    ("index.html", "name of a file"), ("docs/a.php", "name of a file"), ("my site", "not a URL"),
])  # fmt: skip
def test_fallback_explains_non_domain_and_uses_locale(url, expected_reason):
    fallback = em.fallback(url, "ko")
    assert (fallback.encoding, fallback.source) == ("EUC-KR", "locale")
    assert expected_reason in fallback.reason


@pytest.mark.parametrize(
    ("locale", "expected_reason"), [("jp", "mean ja?"), ("Russian", "mean ru?"), ("xx-YY", "such as")]
)
def test_fallback_explains_invalid_locale_and_uses_default(locale, expected_reason):
    fallback = em.fallback(locale=locale)
    assert fallback.encoding == "windows-1252"
    assert expected_reason in fallback.reason


def test_url_accepts_any_object_convertible_to_str():
    class Url:
        def __str__(self):
            return "https://example.jp/"

    assert em.fallback(Url()).encoding == "Shift_JIS"
    assert em.guess(b"\xe8", Url()) == em.guess(b"\xe8", "jp")
