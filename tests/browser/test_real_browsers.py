"""Compare the encoding that we predict for each browser with the one that the real browser selects."""

from collections.abc import Callable
from typing import NamedTuple

import pytest

from encodingmatrix.sniffing import Context, RawBytes, compute_browser_choices
from encodingmatrix.sniffing.stages import CHROMIUM_ENCODING_BY_TLD
from tests.browser.encoding_probe import open_encoding_probe
from tests.detectors import start_wasm_detectors
from tests.shared import get_case_id, load_cases

# In the order of the results of compute_browser_choices().
BROWSER_NAMES = ["firefox", "chromium", "webkit"]
RUSSIAN_TEXT = "Старый мост через реку закрыли на ремонт, и жители ездят на работу на пароме."
JAPANESE_TEXT = "明日は朝から晴れて、午後には少し雲が広がるでしょう。"
RUSSIAN_CP1251 = RUSSIAN_TEXT.encode("cp1251")
JAPANESE_SHIFT_JIS = JAPANESE_TEXT.encode("shift_jis")
# (codec, country-code TLD, text)
SHORT_PAGES = [
    ("cp1251", "ru", RUSSIAN_TEXT),
    ("koi8-r", "ru", "Старый мост через реку"),
    ("shift_jis", "jp", JAPANESE_TEXT),
    ("euc_jp", "jp", "京都"),
    ("iso2022_jp", "jp", JAPANESE_TEXT),
    ("gbk", "cn", "河边的茶馆每天早上七点开门。"),
    ("iso8859-2", "cz", "Příští čtvrtek se v naší vesnici otevře nová knihovna."),
    ("cp1257", "lt", "Šiandien mūsų miestelyje atidaryta nauja kepykla."),
    ("cp1252", "cz", "Le café près de la rivière est fermé."),
    ("cp1252", "uk", "Copyright © 2004"),
    ("utf-8", "ee", "Tänavu avati meie külas uus raamatukogu."),
    ("utf-16le", "jp", "<b>Plain words</b>"),
]
ASCII_PADDING = b"<p>Plain words, which tell a detector nothing.</p>\n"
FILE_URL = "file:///page.html"
# WebKitGTK parses Content-Type with libsoup and Safari with another library, so these cases are platform-specific.
WEBKIT_PLATFORM_SPECIFIC_CASES = {
    "header-single-quoted",
    "header-space-before-equals",
    "header-empty-then-valid",
    "header-comma-type-changes",
    "header-comma-wildcard",
}


def build_url(tld):
    return f"http://encodingmatrix-test.{tld}/"


def build_padded_page(padding_kb, data):
    """Build a page with `data` after `padding_kb` kB of ASCII. The body is hidden, to avoid a slow layout."""
    return b"<!doctype html><body hidden>" + ASCII_PADDING * (padding_kb * 1000 // len(ASCII_PADDING)) + data


COM_URL = build_url("com")
LONG_PAGES = {
    "long-text": (build_padded_page(0, JAPANESE_SHIFT_JIS * 20_000), COM_URL),
    "text-after-padding": (build_padded_page(10, RUSSIAN_CP1251 * 5000), COM_URL),
    "beyond-chromium-window": (build_padded_page(400, RUSSIAN_CP1251), build_url("jp")),
    "trailing-invalid-byte": (build_padded_page(0, JAPANESE_SHIFT_JIS * 6000) + b"\x81 ", COM_URL),
    "trailing-vendor-byte": (build_padded_page(0, JAPANESE_SHIFT_JIS * 6000) + b"\xff ", COM_URL),
    "trailing-second-language": (
        build_padded_page(0, b"caf\xe9 ") + build_padded_page(400, RUSSIAN_CP1251 * 50),
        COM_URL,
    ),
    "file-text-after-padding": (build_padded_page(100, RUSSIAN_CP1251), FILE_URL),
    "file-beyond-firefox-window": (build_padded_page(4300, RUSSIAN_CP1251), FILE_URL),
}


class RealBrowser(NamedTuple):
    name: str
    probe_encoding: Callable
    detectors: object

    def predict_choice(self, data, url, content_type="text/html"):
        choices = compute_browser_choices(RawBytes(data), Context(content_type, url=url), self.detectors)
        return choices[BROWSER_NAMES.index(self.name)]

    def assert_prediction(self, data, url, content_type="text/html"):
        predicted_encoding = self.predict_choice(data, url, content_type).encoding
        assert predicted_encoding == self.probe_encoding(data, url, content_type), url


@pytest.fixture(scope="module")
def wasm_detectors(tmp_path_factory):
    with start_wasm_detectors(tmp_path_factory.mktemp("detectors")) as detectors:
        yield detectors


@pytest.fixture(scope="module", params=BROWSER_NAMES)
def real_browser(request, browser, wasm_detectors, tmp_path_factory):
    with open_encoding_probe(request.param, tmp_path_factory.mktemp(request.param), browser) as probe_encoding:
        yield RealBrowser(request.param, probe_encoding, wasm_detectors)


@pytest.fixture(scope="module")
def probe_webkit_encoding(tmp_path_factory):
    with open_encoding_probe("webkit", tmp_path_factory.mktemp("webkit")) as probe_encoding:
        yield probe_encoding


@pytest.mark.parametrize("url_type", ["generic-tld", "country-tld", "file"])
@pytest.mark.parametrize(("codec", "tld", "text"), SHORT_PAGES, ids=[f"{codec}-{tld}" for codec, tld, _ in SHORT_PAGES])
def test_prediction_matches_browser_on_short_page(real_browser, codec, tld, text, url_type):
    url = {"generic-tld": COM_URL, "country-tld": build_url(tld), "file": FILE_URL}[url_type]
    real_browser.assert_prediction(f"<!doctype html><p>{text}".encode(codec), url)


def test_prediction_matches_browser_on_iso_2022_jp_plain_text(real_browser):
    real_browser.assert_prediction(JAPANESE_TEXT.encode("iso2022_jp"), COM_URL, "text/plain")


@pytest.mark.parametrize("case_name", LONG_PAGES)
def test_prediction_matches_browser_on_long_page(real_browser, case_name):
    real_browser.assert_prediction(*LONG_PAGES[case_name])


def test_prediction_warns_that_chromium_may_ignore_delayed_chunk(real_browser):
    chunks = [build_padded_page(20, b""), RUSSIAN_CP1251]
    prediction = real_browser.predict_choice(b"".join(chunks), COM_URL)
    browser_encoding = real_browser.probe_encoding(chunks, COM_URL)
    if real_browser.name == "chromium":
        assert (prediction.encoding, browser_encoding) == ("windows-1251", "windows-1252")
        assert "may take windows-1252" in prediction.reason
    else:
        assert prediction.encoding == browser_encoding


def test_prediction_matches_browser_on_tld_fallbacks(real_browser):
    non_western_tlds = [tld for tld, encoding in CHROMIUM_ENCODING_BY_TLD.items() if encoding != "windows-1252"]
    for tld in [*non_western_tlds, "by", "sa"] if real_browser.name == "chromium" else ["ro", "sa"]:
        real_browser.assert_prediction(RUSSIAN_TEXT.encode(), build_url(tld))


@pytest.mark.parametrize(
    "case",
    [case for case in load_cases("sniffing") if case["id"] not in WEBKIT_PLATFORM_SPECIFIC_CASES],
    ids=get_case_id,
)
def test_prediction_matches_webkit_on_sniffing_case(probe_webkit_encoding, case):
    choices = compute_browser_choices(RawBytes(case["data"]), Context(case["content_type"], url=case["url"]))
    browser_encoding = probe_webkit_encoding(case["data"], case["url"], case["content_type"])
    assert choices[BROWSER_NAMES.index("webkit")].encoding == browser_encoding
