import base64
import io
import struct
import zlib

import pytest

from encodingmatrix.limits import InputError
from encodingmatrix.sources import documents
from encodingmatrix.sources.zip_archive import ZipArchive
from tests.shared import get_case_id, load_cases
from tests.sources.captures import PAGE, PNG, build_zip, build_zip_without_utf_8_flag

ZIP_CASES = [case for case in load_cases("files") if case["id"].startswith(("zip-name", "name-sjis"))]
assert len(ZIP_CASES) >= 5


def list_entry_names(data):
    return [entry.name for entry in ZipArchive(io.BytesIO(data)).entries]


@pytest.mark.parametrize(
    ("codec", "names"),
    [
        ("cp932", ["ソフト/一覧表.html", "index.html"]),
        ("cp932", ["予定.html"]),
        ("euc_jp", ["会社案内/お問い合わせ.html"]),
        ("gbk", ["图片/a.png"]),
        ("gbk", ["目录/a.html", "关于我们.html"]),
        ("big5", ["功能介紹.html"]),
        ("cp949", ["게시판/공지사항.html"]),
        ("cp874", ["หน้าแรก.html"]),
        ("cp866", ["Новая папка/отчёт.html"]),
        ("cp1251", ["Новая папка/отчёт.html"]),
        ("koi8_r", ["новости/главная.html"]),
        ("cp437", ["Über uns.html", "Größen.html"]),
        ("cp437", ["café.html"]),
        ("cp850", ["Informações/São Paulo.html"]),
        ("cp850", ["Søg på siden.html"]),
        ("cp1252", ["Présentation générale.html"]),
        ("cp852", ["Zdjęcia/Główna.html"]),
        ("cp857", ["İletişim/Hakkımızda.html"]),
        ("cp737", ["Επικοινωνία.html"]),
        ("cp862", ["צור קשר.html"]),
        ("cp720", ["الصفحة الرئيسية.html"]),
        ("cp775", ["Apie mus/Nuotraukų galerija ir žemėlapis.html"]),
        ("utf-8", ["é.html"]),
        ("utf-8", ["Bu\u0308cher/Cafe\u0301.html"]),
        ("utf-8", ["表.html"]),
        ("utf-8", ["🙂.html"]),
        ("utf-8", ["ა.html", "Բարեւ.html", "ሰላም.html"]),
    ],
)
def test_encoding_of_unflagged_names_is_detected(codec, names):
    assert list_entry_names(build_zip_without_utf_8_flag(name.encode(codec) for name in names)) == names


def test_backslash_is_separator_unless_trail_byte():
    assert list_entry_names(build_zip_without_utf_8_flag(["予定表\\表.html".encode("cp932"), b"a\\"])) == [
        "予定表/表.html",
        "a/",
    ]


def test_utf_8_names_among_legacy_names_are_decoded():
    data = build_zip_without_utf_8_flag(["Главная страница.html".encode("cp866"), "Контакты.html".encode()])
    assert list_entry_names(data) == ["Главная страница.html", "Контакты.html"]


def test_undecodable_names_stay_distinct():
    valid_names = [
        f"お知らせ/{word}.html".encode("cp932") for word in ("図書館", "会社案内", "お問い合わせ", "新着情報")
    ]
    assert len(set(list_entry_names(build_zip_without_utf_8_flag([*valid_names, b"\x81.html", b"\x82.html"])))) == 6


@pytest.mark.parametrize(("checksummed_name", "name"), [(b"__.html", "図書.html"), (b"renamed.html", "__.html")])
def test_unicode_path_field_requires_matching_checksum(checksummed_name, name):
    field = struct.pack("<BL", 1, zlib.crc32(checksummed_name)) + "図書.html".encode()
    extra = struct.pack("<HHB", 0x5455, 1, 0) + struct.pack("<HH", 0x7075, len(field)) + field
    assert list_entry_names(build_zip_without_utf_8_flag([b"__.html"], extra)) == [name]


@pytest.mark.parametrize("case", ZIP_CASES, ids=get_case_id)
def test_zip_case_has_expected_entry_name(case):
    (data,) = map(base64.b64decode, case["files"].values())
    assert f" {list_entry_names(data)[0]}" in case["expected"]


def test_exclamation_mark_in_name_does_not_split_path():
    (page,) = documents(build_zip({"new!.zip": build_zip({"Yahoo!/hi!.html": PAGE})}), "wow!.zip")
    assert (page.path, page.innermost_name) == (("new!.zip", "Yahoo!/hi!.html"), "Yahoo!/hi!.html")


def test_read_entry_returns_stored_bytes():
    entries = {"a/": b"", "a/b.zip": build_zip({"c": PAGE}), ".DS_Store": PNG}
    archive = ZipArchive(io.BytesIO(build_zip(entries)))
    assert {entry.name: archive.read_entry(entry) for entry in archive.entries} == entries
    assert [entry.is_directory for entry in archive.entries] == [True, False, False]


def test_repeated_reads_exhaust_budget():
    archive = ZipArchive(io.BytesIO(build_zip({"a": bytes(20 << 20)})))
    with pytest.raises(InputError, match="bomb"):
        [len(archive.read_entry(archive.entries[0])) for _ in range(30)]
