"""Compares the browser choices, computed with the Wasm detectors, with the recorded choices of real browsers."""

import sys

import pytest

import encodingmatrix as em
from encodingmatrix.sniffing import Context, RawBytes, browsers, compute_browser_choices, load_installed_detectors
from encodingmatrix.sniffing.detectors import run_chardetng
from tests.detectors import start_wasm_detectors
from tests.shared import load_cases, load_shared_cases

RUSSIAN = "<p>Старый мост через реку закрыли на ремонт.</p>".encode("cp1251")


@pytest.fixture(scope="module")
def wasm_detectors(tmp_path_factory):
    with start_wasm_detectors(tmp_path_factory.mktemp("detectors")) as detectors:
        yield detectors


def compute_encodings(detectors, data, **context):
    return [choice.encoding for choice in compute_browser_choices(RawBytes(data), Context(**context), detectors)]


@pytest.mark.parametrize("name", ["detectors", "sniffing"])
def test_wasm_detectors_match_recorded_browsers(wasm_detectors, name):
    cases = load_cases(name) if name == "sniffing" else load_shared_cases(f"cases/{name}.jsonl")
    actual = {
        case["id"]: compute_encodings(
            wasm_detectors, case["data"], url=case["url"], content_type=case.get("content_type")
        )[:2]
        for case in cases
    }
    assert actual == {case["id"]: [case["firefox"], case["chromium"]] for case in cases}


def test_witness_extra_matches_recorded_firefox():
    for case in load_shared_cases("cases/detectors.jsonl"):
        firefox, chromium, webkit = browsers(case["data"], url=case["url"])
        assert (firefox.encoding, firefox.predicted) == (case["firefox"], False), case["id"]
        assert (chromium.predicted, webkit.predicted) == (not case["data"].isascii(), False)


def test_removing_ascii_words_does_not_change_chardetng_result():
    detectors = load_installed_detectors()
    for page in load_shared_cases("corpus/pages.jsonl"):
        for data in page["data"][:1500], page["data"][-3000:]:
            if not data.isascii():
                expected = detectors.chardetng(data, True)("", False)
                assert run_chardetng(RawBytes(data), Context(), detectors.chardetng) == expected


def test_firefox_choice_is_predicted_without_witness_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "chardetng_py", None)
    assert [(choice.encoding, choice.predicted) for choice in browsers(RUSSIAN)] == [
        ("windows-1251", True),
        ("windows-1251", True),
        ("windows-1252", False),
    ]


def test_declared_encoding_is_not_marked_as_predicted():
    assert {(choice.encoding, choice.predicted) for choice in browsers(b"<meta charset=koi8-r>" + RUSSIAN)} == {
        ("KOI8-R", False)
    }


@pytest.mark.parametrize("text", ["© 2004 Acme", "Copyright ©2004", "Acme (©)", "\xa0©\xa0Acme", "©Acme"])
def test_backports_match_current_chardetng_on_copyright_sign(wasm_detectors, text):
    data = f"<p>{text}</p>".encode("cp1252")
    assert em.decode_as(data, compute_encodings(wasm_detectors, data)[0]) == em.decode_as(
        data, compute_encodings(load_installed_detectors(), data)[0]
    )


@pytest.mark.parametrize(
    ("codec", "text", "extension"),
    [
        ("shift_jis", "明日は朝から晴れて、午後には少し雲が広がるでしょう。", b"\x85\x40"),
        ("shift_jis", "明日は朝から晴れて、午後には少し雲が広がるでしょう。", b"\xff"),
        ("euc_jp", "明日は朝から晴れて、午後には少し雲が広がるでしょう。", b"\xa9\xa1"),
        ("gbk", "河边的茶馆每天早上七点开门。", b"\xa0"),
        ("euc_kr", "골목 끝에 있는 작은 빵집은 새벽마다 불을 켭니다.", b"\xc9\xa1"),
    ],
)
def test_backports_match_current_chardetng_on_vendor_extension(wasm_detectors, codec, text, extension):
    data = f"<p>{text * 20} ".encode(codec) + extension + b" </p>"
    assert compute_encodings(wasm_detectors, data)[0] == compute_encodings(load_installed_detectors(), data)[0]
    assert em.decode_as(data, compute_encodings(wasm_detectors, data)[0]).startswith(f"<p>{text}")


def test_wasm_and_native_chardetng_agree_on_corpus(wasm_detectors):
    for page in load_shared_cases("corpus/pages.jsonl")[::3]:
        data, url = page["data"], page["tld"]
        wasm_encoding, native_encoding = (
            compute_encodings(detectors, data, url=url)[0] for detectors in (wasm_detectors, load_installed_detectors())
        )
        assert em.decode_as(data, wasm_encoding) == em.decode_as(data, native_encoding), page["id"]


def test_only_chromium_and_webkit_fall_back_to_locale(wasm_detectors):
    data = "<p>Старый мост через реку</p>".encode()
    assert compute_encodings(wasm_detectors, data, url="example.com", locale="ja") == [
        "windows-1252",
        "Shift_JIS",
        "Shift_JIS",
    ]


@pytest.mark.parametrize("url", ["a_b", "http://x.É/", "http://[::1]/", "http://x.⒈/", "about:blank"])
def test_detectors_accept_unusual_urls(wasm_detectors, url):
    assert (
        compute_encodings(wasm_detectors, RUSSIAN, url=url)[0]
        == compute_encodings(load_installed_detectors(), RUSSIAN, url=url)[0]
        == "windows-1251"
    )
