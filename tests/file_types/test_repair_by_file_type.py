"""The encoding directives, findings and repair tasks of each file type."""

import json
import random
import subprocess
import sys
from xml.etree import ElementTree

import jinja2
import pytest

import encodingmatrix as em
from encodingmatrix.decoding import MULTI_BYTE, SINGLE_BYTE
from encodingmatrix.decoding.encoders import encode_as
from tests.migrating.helpers import BOM, RUSSIAN_TEXT, build_page, encode_cp1251
from tests.programs import require_program

DIRECTIVES = [
    ("a.css", '@charset "{}"; p {{ content: "TEXT" }}', "windows-1251", "UTF-8"),
    ("a.py", "#!/usr/bin/python\r\n# -*- coding: {} -*-\r\nprint('TEXT')", "cp1251", "utf-8"),
    ("a.jsp", '<%@ page pageEncoding="{}" %>TEXT', "Cp1251", "UTF-8"),
    ("a.jsp", '<%@ page contentType="text/html;charset={}" %>TEXT', "windows-1251", "utf-8"),
    ("a.asp", "<%@ Language=VBScript CODEPAGE={} %>TEXT", "1251", "65001"),
    ("a.asp", '<% Response.Charset = "{}" %>TEXT', "windows-1251", "UTF-8"),
    ("a.php", "<?php ini_set('default_charset', '{}'); ?>TEXT", "cp1251", "UTF-8"),
    ("a.php", r'<?php echo "<meta charset=\"{}\">TEXT";', "windows-1251", "utf-8"),
    ("a.cgi", r'print "Content-type: text/html; charset={}\n\nTEXT";', "windows-1251", "utf-8"),
    ("a.po", 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset={}\\n"\n# TEXT', "CP1251", "UTF-8"),
    ("a.html", '{{% if a %}}<meta charset="{0}">{{% else %}}<meta charset={0}>{{% endif %}}TEXT', "cp1251", "utf-8"),
    ("a.xhtml", '<?xml version="1.0" encoding="{}"?><html><head></head><p>TEXT</p></html>', "cp1251", "UTF-8"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "template", "old_label", "new_label"), DIRECTIVES)
def test_repair_decodes_by_directive_and_updates_its_label(name, template, old_label, new_label):
    # The text is too short for detection, so only the directive can identify the encoding.
    repair = em.repair(encode_cp1251(template.format(old_label).replace("TEXT", "ёж")), name=name)
    assert (repair.data.decode(), repair.doubts) == (template.format(new_label).replace("TEXT", "ёж"), ())
    assert em.repair(repair.data, name=name).changes == ()


def test_repair_preserves_charset_of_program_that_transcodes_output():
    source = (
        f"<?php header('Content-Type: text/html; charset=koi8-r'); echo iconv('utf-8', 'koi8-r', '{RUSSIAN_TEXT}');"
    )
    assert em.repair(source.encode(), name="a.php").data == source.encode()


def test_repair_reports_shift_jis_backslash_workaround():
    source = '<?php\necho "本日の予定を表\\示します。";\necho "お知らせです\\n";'
    tasks = em.repair(source.encode("shift_jis"), name="a.php").tasks
    assert [task.message[:7] for task in tasks if task.code == "line-to-check"] == ["Line 2 "]


def test_repair_of_jsp_without_directive_reports_doubt():
    assert [doubt.code for doubt in em.repair(encode_cp1251(build_page()), name="a.jsp").doubts] == ["would-break"]


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ('<a href="ёж?q=ёж&amp;b=&#1105;&nbsp;#ёж">', '<a href="ёж?q=%B8%E6&amp;b=%B8%A0#ёж">'),
        ("<FORM ACTION=//a.ru/?ё>", "<FORM ACTION=//a.ru/?%B8>"),
        ('<img srcset="a?ё 1x, ж 2x" alt="?ё">', '<img srcset="a?%B8 1x, ж 2x" alt="?ё">'),
        ('<meta http-equiv=refresh content="1; URL=a?ё">', '<meta http-equiv=refresh content="1; URL=a?%B8">'),
        ('<style>@import "a?ё\n</style>', '<style>@import "a?%B8\n</style>'),
        ('<a href="?&eacute;">', '<a href="?%26%23233%3B">'),
        ('<a href="mailto:a?subject=ё"><a href="#?ё">?ё<!-- <a href=?ё> -->',) * 2,
    ],
)
def test_repair_percent_encodes_query_in_original_encoding(original, expected):
    assert em.repair(encode_cp1251(build_page(original))).data.decode() == build_page(expected, "utf-8")


def test_repair_preserves_template_code_in_query():
    assert (
        "?a=%B8&b={{ 'ё' }}"
        in em.repair(encode_cp1251(build_page("{% a %}<a href=\"?a=ё&b={{ 'ё' }}\">")), name="a.html").data.decode()
    )


@pytest.mark.parametrize("encoding", [*MULTI_BYTE, *SINGLE_BYTE[:3]])
def test_encode_as_round_trips(encoding):
    text = em.decode_as(random.Random(1).randbytes(600), encoding).replace("\ufffd", "")
    encodable_text = "".join(character for character in text if not encode_as(character, encoding).startswith(b"&#"))
    assert len(encodable_text) > 0.8 * len(text)
    assert em.decode_as(encode_as(encodable_text, encoding), encoding) == encodable_text


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.csv", RUSSIAN_TEXT.encode(), {"csv-without-bom": "note"}),
        ("a.csv", BOM + RUSSIAN_TEXT.encode(), {}),
        ("a.csv", encode_cp1251(RUSSIAN_TEXT), {"not-utf-8": "warning"}),
        ("a.js", f"a = '<p>{RUSSIAN_TEXT}'".encode(), {}),
        ("a.css", encode_cp1251(f'@charset "utf-8"; /* {RUSSIAN_TEXT} */'), {"wrong-encoding": "error"}),
        ("a.html", f'{{% extends "b.html" %}}<p>{RUSSIAN_TEXT}'.encode(), {}),
        ("a.html", f"<li>{RUSSIAN_TEXT}".encode(), {}),
        ("a.xhtml", f"<html><p>{RUSSIAN_TEXT}</p></html>".encode(), {}),
        ("a.jsp", encode_cp1251(f'<%@ page pageEncoding="UTF-8" %>{RUSSIAN_TEXT}'), {"wrong-encoding": "error"}),
    ],
)
def test_findings_depend_on_file_type(name, data, expected):
    findings = [finding for finding in em.analyze(data, name=name).findings if finding.code != "for-scrapers"]
    assert {finding.code: finding.severity for finding in findings} == expected
    assert not any(snippet.label == "Apache" for finding in findings for snippet in finding.snippets)


def run_command(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout.decode().strip()


def render_jinja_template(path):
    return jinja2.Template(path.read_text("utf-8")).render(base=jinja2.Template("<p>{% block a %}{% endblock %}"))


@pytest.mark.parametrize(
    ("name", "source", "read_text"),
    [
        pytest.param(
            "a.py",
            "# coding: cp1251\nprint('<p>TEXT')",
            lambda path: run_command(sys.executable, "-Xutf8", path),
            id="python",
        ),
        pytest.param("a.js", "console.log('<p>TEXT')", lambda path: run_command("node", path), id="javascript"),
        pytest.param(
            "a.php",
            "<?php header('Content-Type: text/html; charset=cp1251'); ?><p><?= 'TEXT' ?>",
            lambda path: run_command(require_program("php", package="php-cli"), path),
            id="php",
            marks=pytest.mark.server,
        ),
        pytest.param("a.json", '{"a": "<p>TEXT"}', lambda path: json.loads(path.read_text("utf-8"))["a"], id="json"),
        pytest.param(
            "a.xml",
            '<?xml version="1.0" encoding="windows-1251"?><p>&lt;p>TEXT</p>',
            lambda path: ElementTree.parse(path).getroot().text,
            id="xml",
        ),
        pytest.param("a.html", "{% extends base %}{% block a %}TEXT{% endblock %}", render_jinja_template, id="jinja"),
    ],
)
def test_migrated_file_is_read_correctly_by_its_interpreter(tmp_path, name, source, read_text):
    (tmp_path / name).write_bytes(encode_cp1251(source.replace("TEXT", RUSSIAN_TEXT)))
    assert [outcome.status for outcome in em.migrate(tmp_path / name, in_place=True)] == ["converted"]
    assert read_text(tmp_path / name) == f"<p>{RUSSIAN_TEXT}"


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", '{"at": "42°S\ufeff / \ufeff174°E"}'), ("a.csv", "a,\ufeff b\n")]
)
def test_repair_preserves_bom_inside_value(name, text):
    assert em.repair(text.encode(), name=name).data == text.encode()


def test_repair_removes_bom_between_concatenated_files():
    assert em.repair("one\n\ufefftwo\n".encode(), name="a.txt").data == b"one\ntwo\n"
