"""The plan converts what is known to be safe, and pins or blocks everything else."""

import pytest

import encodingmatrix as em
from encodingmatrix.workspace.dependency_graph import MAX_DEPENDENCY_DEPTH
from tests.migrating.helpers import BOM, RUSSIAN_TEXT, build_page, encode_cp1251, read_tree, write_tree
from tests.migrating.test_random_sites import migrate_in_memory

PAGE = build_page()
PHP_HEADER = f"<?php header('Content-Type: text/html; charset=windows-1251'); // {RUSSIAN_TEXT}\n"
SCRIPT = f"alert('{RUSSIAN_TEXT}')"


@pytest.fixture
def migrate(tmp_path):
    """Return a function that migrates windows-1251 `sources`, and returns the outcomes and the output by path."""

    def migrate_sources(sources, **options):
        files = {name: text if isinstance(text, bytes) else encode_cp1251(text) for name, text in sources.items()}
        outcomes = em.migrate(write_tree(tmp_path / "site", files), tmp_path / "out", **options)
        return {outcome.path: outcome for outcome in outcomes}, read_tree(tmp_path / "out")

    return migrate_sources


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (".htaccess", "# a\n<IfDefine A>\nAddDefaultCharset cp1251\n</IfDefine>"),
        (".htaccess", "# a\n\nAddDefaultCharset ${CHARSET}"),
        (".htaccess", '# a\n\nHeader set Content-Type "text/html; charset=cp1251" env=A'),
        (".htaccess", "# a\n\nRewriteRule ^ - [T=text/html;charset=koi8-r]"),
        (".htaccess", "<Files [ab].html>\n\nForceType 'text/html; charset=cp1251'\n</Files>"),
        ("Web.Config", '<?xml version="1.0" encoding="utf-8"?>\n\n<mimeMap mimeType="text/html; charset=cp1251"/>'),
        ("deploy/site.conf", "server {\n# charset a;\ncharset windows-1251;\n}"),
        ("_headers", "/*\n\n  Content-Type: text/html; charset=windows-1251"),
    ],
)
def test_unknown_server_setting_pins_pages_and_names_line(migrate, name, settings):
    outcomes, output = migrate({name: settings, "a.html": PAGE})
    assert (output["a.html"], output[name]) == (BOM + build_page(label="utf-8").encode(), settings.encode())
    assert [task.message[:7] for task in outcomes[name].tasks] == ["Line 3 "]


@pytest.mark.parametrize(
    "settings",
    [
        "<IfModule mod_a.c>\nAddDefaultCharset UTF-8\n</IfModule>",
        "# AddDefaultCharset cp1251\nHeader append Vary Accept-Encoding\nErrorDocument 404 /a.html",
        "AddCharset cp1251 .txt",
        "<Files b.html>\nAddDefaultCharset cp1251\n</Files>",
        "AddDefaultCharset cp1251\nAddCharset utf-8 .html",
        "php_value default_charset cp1251",
    ],
)
def test_server_setting_without_legacy_header_changes_nothing(migrate, settings):
    _, output = migrate({".htaccess": settings, "a.html": PAGE})
    assert output == {".htaccess": settings.encode(), "a.html": build_page(label="utf-8").encode()}


def test_htaccess_is_retained_for_files_that_were_not_named(tmp_path):
    files = {".htaccess": b"AddDefaultCharset cp1251"} | dict.fromkeys(("a.html", "b.html"), encode_cp1251(PAGE))
    site = write_tree(tmp_path, files)
    list(em.migrate([site / ".htaccess", site / "a.html"], in_place=True))
    assert read_tree(site) == files | {"a.html": BOM + build_page(label="utf-8").encode()}


@pytest.mark.parametrize(
    ("sources", "options"),
    [
        pytest.param({"nginx.conf": "source_charset koi8-r;", "X.html": PAGE}, {}, id="server-transcodes"),
        pytest.param({"X.html.backup": PAGE}, {}, id="unknown-suffix"),
        pytest.param({"X.xml": f"<a>{RUSSIAN_TEXT}</a>"}, {}, id="xml-without-declaration"),
        pytest.param({"X.csv": RUSSIAN_TEXT.encode("utf-16")}, {}, id="utf-16-data"),
        pytest.param({"X.shtml": build_page('<!--#exec cmd="date" -->')}, {}, id="exec-command"),
        pytest.param(
            {"X.html": build_page("<script>document.write('<form action=/a>')</script>")}, {}, id="written-form"
        ),
        pytest.param(
            {"X.html": build_page("<script>document.write('<scr' + 'ipt src=a.cgi>')</script>"), "a.cgi": "#!/bin/sh"},
            {},
            id="written-script",
        ),
        pytest.param(
            {"X.html": build_page("<script>createElement('script').src = 'a'</script>"), "a": SCRIPT},
            {},
            id="created-script",
        ),
        pytest.param({"X.txt": RUSSIAN_TEXT, "main.lisp": '(open "X.txt")'}, {}, id="unknown-language"),
        pytest.param({"X.html": PAGE, "main.lisp": '(slurp "X.html")'}, {}, id="page-in-unknown-language"),
        pytest.param({"X.csv": RUSSIAN_TEXT, "main.r": "read.csv(paste0(a, '.csv'))"}, {}, id="suffix-in-call"),
        pytest.param({"X.txt": RUSSIAN_TEXT, "Makefile": "a: X.txt\n"}, {}, id="no-suffix"),
        pytest.param({"data/X.txt": RUSSIAN_TEXT, "a.py": "os.listdir('data')"}, {}, id="directory-name"),
        pytest.param({"X.txt": RUSSIAN_TEXT, "a.php": "<?php readfile($argv[1]);"}, {}, id="computed-name"),
        pytest.param({"X.html": PAGE, "a.php": "<?php $skin = 'X.html';"}, {}, id="page-in-variable"),
        pytest.param({"X.csv": RUSSIAN_TEXT, "a.py": "open('X.csv', encoding='cp1251')"}, {"code": True}, id="decoder"),
        pytest.param(
            {"X.txt": RUSSIAN_TEXT, "a.js": "load('X.txt')", "b.js": "new TextDecoder(label)"}, {}, id="script-decoder"
        ),
        pytest.param({"X.bat": f"echo {RUSSIAN_TEXT}"}, {"code": True}, id="batch-without-chcp"),
        pytest.param({"X.py": f"# coding: rot99\n# {RUSSIAN_TEXT}"}, {"code": True}, id="unknown-label"),
        pytest.param(
            {"X.sql": f"SET NAMES latin1;\nSELECT '{RUSSIAN_TEXT * 3}';"}, {"code": True}, id="sql-mislabelled"
        ),
        pytest.param(
            {"X.sql": f"CREATE TABLE a (b blob);\nINSERT INTO a VALUES ('{RUSSIAN_TEXT}');"},
            {"code": True},
            id="sql-blob",
        ),
        pytest.param(
            {"X.php": PHP_HEADER, "a.html.backup": build_page("<form action=X.php>")}, {"code": True}, id="form-stays"
        ),
    ],
)
def test_file_with_unknown_reader_is_left(migrate, sources, options):
    outcomes, _ = migrate(sources, **options)
    assert [outcome.status for path, outcome in outcomes.items() if "X." in path] == ["left"]


def test_ordinary_site_with_contact_program_is_converted(migrate):
    body = "<a href=notes.txt></a><form action=send.php></form>"
    body += "<script src=a.js></script><script src=//b.example/b></script>"
    program = PHP_HEADER + "mail($to, 'a', $_POST['a']); header('Location: thanks.html');"
    sources = {"index.html": build_page(body), "thanks.html": PAGE, "notes.txt": RUSSIAN_TEXT, "a.js": SCRIPT}
    outcomes, output = migrate(
        sources
        | {
            "send.php": program,
            "site.conf": "error_page 404 /thanks.html;",
            ".gitignore": "*.txt",
            "README": "See notes.txt first.",
        }
    )
    assert [(path, outcomes[path].status, outcomes[path].tasks) for path in sources] == [
        (path, "converted", ()) for path in sources
    ]
    pinned_body = body.replace("<form", '<form accept-charset="windows-1251"').replace(
        " src=//", ' charset="windows-1251" src=//'
    )
    assert (output["index.html"], output["a.js"]) == (build_page(pinned_body, "utf-8").encode(), SCRIPT.encode())


def test_converting_program_later_updates_pins(tmp_path):
    body = "<form action=a.php></form><script src=b.cgi></script>"
    sources = {"a.html": build_page(body), "a.php": PHP_HEADER, "b.cgi": f"#!/bin/sh\necho {SCRIPT}"}
    site = write_tree(tmp_path, {name: encode_cp1251(text) for name, text in sources.items()})
    list(em.migrate(site, in_place=True))
    assert read_tree(site)["a.html"].count(b'charset="windows-1251"') == 2
    list(em.migrate(site, in_place=True, code=True))
    assert read_tree(site)["a.html"].count(b'charset="utf-8"') == 3


@pytest.mark.parametrize(
    ("action", "is_pinned"), [("javascript:send()", False), ("/rewritten", False), ("//b.example/find", True)]
)
def test_form_of_converted_program_is_pinned_only_for_another_receiver(migrate, action, is_pinned):
    _, output = migrate({"a.php": f'{PHP_HEADER}?><form action="{action}">'}, code=True)
    assert (b"<form accept-charset=windows-1251 " in output["a.php"]) == is_pinned


def test_computed_include_of_program_that_stays_is_named(migrate):
    outcomes, _ = migrate(
        {
            "a.php": PHP_HEADER + 'include "$a.php";',
            "b.php": PHP_HEADER,
            ".gitattributes": "b.php working-tree-encoding=cp1251",
        },
        code=True,
    )
    assert ["b.php" in task.message for task in outcomes["a.php"].tasks] == [True]


def test_ascii_page_is_pinned_when_its_header_changes(migrate):
    _, output = migrate({".htaccess": "AddDefaultCharset cp1251", "a.html": "<!DOCTYPE html><form action=/a></form>"})
    assert b'accept-charset="windows-1251"' in output["a.html"]


def test_ascii_page_under_retained_header_gets_bom_for_its_include(migrate):
    page = '<!DOCTYPE html><!--#include file="b.html" -->'
    sources = {
        ".htaccess": "AddDefaultCharset cp1251",
        "a.shtml": page,
        "b.html": f"<li>{RUSSIAN_TEXT}",
        "c.php": "<?php",
    }
    outcomes, output = migrate(sources)
    assert (output["a.shtml"].startswith(BOM), outcomes["b.html"].status) == (True, "converted")


def test_charset_that_describes_another_file_is_not_updated(migrate):
    template = f"{RUSSIAN_TEXT}<script>get('b.txt').overrideMimeType('text/plain; charset=cp1251')</script>"
    assert migrate({"a.tpl": template, "b.txt": RUSSIAN_TEXT})[1] == {
        "a.tpl": template.encode(),
        "b.txt": encode_cp1251(RUSSIAN_TEXT),
    }


def test_page_with_charset_suffix_gets_bom(migrate):
    assert migrate({"a.cp1251.html": PAGE})[1]["a.cp1251.html"].startswith(BOM)


def test_frame_that_is_not_found_is_named(migrate):
    outcomes, _ = migrate({"a.html": build_page("<iframe src=/cgi-bin/a.cgi></iframe><embed src=a.swf>")})
    assert ["/cgi-bin/a.cgi" in task.message for task in outcomes["a.html"].tasks] == [True]


def test_page_that_opens_with_text_gets_bom_instead_of_meta_tag(migrate):
    assert migrate({"a.html": f"{RUSSIAN_TEXT}<br>"})[1]["a.html"] == BOM + f"{RUSSIAN_TEXT}<br>".encode()


@pytest.mark.parametrize(
    ("name", "template", "old_label", "new_label"),
    [
        ("a.sql", "/*!40101 SET NAMES {} */;\nSELECT 'TEXT';", "cp1251", "utf8mb4"),
        ("a.sql", "SET client_encoding = '{}';\nSELECT 'TEXT';", "WIN1251", "UTF8"),
        ("a.txt", "-*- coding: {} -*-\nTEXT", "cp1251", "utf-8"),
        ("a.cgi", "#!/bin/sh\necho 'Content-Type: text/javascript; charset={}' TEXT", "cp1251", "utf-8"),
    ],
)
def test_own_directive_is_updated(migrate, name, template, old_label, new_label):
    template = template.replace("TEXT", RUSSIAN_TEXT)
    assert migrate({name: template.format(old_label)}, code=True)[1][name].decode() == template.format(new_label)


def test_query_in_style_sheet_is_percent_encoded(migrate):
    style = '@charset "{}"; a {{ background: url("ёж?{}"); content: "?ё" }} /* url(?ё) */'
    assert migrate({"a.css": style.format("cp1251", "ё")})[1]["a.css"].decode() == style.format("UTF-8", "%B8")


def test_breaking_lines_are_listed_first_and_apart_from_byte_counts(migrate):
    lines = [
        "strlen($a);",
        "iconv($a);",
        "preg_match('/ё+/iu', $a);",
        "preg_match('/ё+/i', $a);",
        "strtr($a, 'ё', 'e');",
    ]
    outcomes, _ = migrate(
        {"a.php": PHP_HEADER + "\n".join([*lines, "strtr($a, ['ё' => 'e', 'a' => 'b']);"])}, code=True
    )
    assert [(task.code, task.before) for task in outcomes["a.php"].tasks if task.code.startswith("line-")] == [
        *(("line-to-check", lines[index]) for index in (3, 4, 1)),
        ("line-counts-bytes", lines[0]),
    ]


def test_import_chain_beyond_maximum_depth_is_left():
    files = {f"{index}.css": b'@import "%d.css";' % (index + 1) for index in range(1500)}
    files |= {
        "a.html": encode_cp1251(build_page("<link rel=stylesheet href=0.css>")),
        "1500.css": encode_cp1251(SCRIPT),
    }
    outcomes = {outcome.path: outcome for outcome in migrate_in_memory(files, include_code=False)[0]}
    assert (outcomes["1500.css"].status, str(MAX_DEPENDENCY_DEPTH) in outcomes["1500.css"].reason) == ("left", True)
