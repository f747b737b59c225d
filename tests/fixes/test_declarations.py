"""Repair leaves one declaration, within the prescan, and changes nothing else."""

# ruff: noqa: E501

import pytest

import encodingmatrix as em

META = '<meta charset="utf-8">'
PRAGMA = '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset={}">'
LONG_COMMENT = "<!--" + "x" * 1100 + "-->"
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml">'

DECLARATION_CASES = {
    "added to the head": ("<!DOCTYPE html>\r\n<html>\r\n<head>\r\n<title>", f"<!DOCTYPE html>\r\n<html>\r\n<head>{META}\r\n<title>"),
    "no head": ("<!doctype html><html lang=en><p>a", f"<!doctype html><html lang=en>{META}<p>a"),
    "only a doctype": ("\n\n<!doctype html>\n<p>a", f"\n\n<!doctype html>{META}\n<p>a"),
    "a fragment": ("<p>é</p>",) * 2,
    "header is not head": ("<html><header>a", f"<html>{META}<header>a"),
    "head in a comment": ("<!-- <head> --><html><head>", f"<!-- <head> --><html><head>{META}"),
    "only the label changes": (f"<HEAD>{PRAGMA.format('KOI8-R')}", f"<HEAD>{PRAGMA.format('utf-8')}"),
    "already correct": ("<head><title>a</title><meta charset=UTF-8>",) * 2,
    "an alias": ("<head><meta charset='utf8'>", "<head><meta charset='utf-8'>"),
    "references in the label": ('<head><meta charset="koi8&#45;r">', f"<head>{META}"),
    "a duplicate is removed": (f"<head>{META}\n<meta charset=gbk>\n", f"<head>{META}\n\n"),
    "two in one tag": ("<head><meta charset=utf-8 charset=gbk>", f"<head>{META}"),
    "late": (f"<head>{LONG_COMMENT}{META}", f"<head>{META}{LONG_COMMENT}"),
    "in the body": (f"<head></head><body>{META}", f"<head>{META}</head><body>"),
    "the head is late": (f"<!doctype html>{LONG_COMMENT}<html><head>", f"<!doctype html>{META}{LONG_COMMENT}<html><head>"),
    "never before the doctype": (f"{LONG_COMMENT}<!doctype html><html><head>", f"{LONG_COMMENT}<!doctype html><html><head>{META}"),
    "a comment stays": ("<head><!-- <meta charset=gbk> -->", f"<head>{META}<!-- <meta charset=gbk> -->"),
    "a script stays": ("<head><script>'<meta charset=gbk>'</script>", f"<head>{META}<script>'<meta charset=gbk>'</script>"),
    "a description stays": ('<head><meta name=description content="a" charset=gbk>', f'<head>{META}<meta name=description content="a" >'),
    "a style type stays": (f'<head>{META}<meta http-equiv="Content-Style-Type" content="text/css; charset=gbk">',) * 2,
    "a misspelt one is replaced": ('<head><meta charest="gbk">', f"<head>{META}"),
    "BOM": (f"\ufeff<head>{META}", f"<head>{META}"),
    "doubled BOM": ("\ufeff\ufeff<!doctype html><head>", f"<!doctype html><head>{META}"),
    "misdecoded BOM": ("ï»¿<!doctype html><head>", f"<!doctype html><head>{META}"),
    "XHTML": (
        f'<?xml version="1.0" encoding="KOI8-R"?>{XHTML}<head></head></html>',
        f'<?xml version="1.0" encoding="UTF-8"?>{XHTML}<head><meta charset="utf-8" /></head></html>',
    ),
    "XHTML stays well-formed": (
        f'{XHTML}<head><meta charset="utf-8"/><meta charset="gbk"></meta></head></html>',
        f'{XHTML}<head><meta charset="utf-8"/></head></html>',
    ),
    "feed": ("<?xml version='1.0' encoding='gbk'?><rss><p/></rss>", "<?xml version='1.0' encoding='UTF-8'?><rss><p/></rss>"),
    "feed with no declaration": ("<rss><title>a</title></rss>",) * 2,
    "other XML": ("<catalog><title>a</title></catalog>",) * 2,
    "SVG": ("<svg><title>a</title></svg>",) * 2,
    "custom elements": ("<my-card><p>é</p></my-card>",) * 2,
    "plain text": ("Write to <me@example.com>, if a <b.\r\n",) * 2,
    "plain text keeps its BOM": ("\ufeffa;b\r\n",) * 2,
    "JSON": ('{"html": "<p>a</p>"}',) * 2,
    "style sheet": ('@charset "koi8-r";\na{}', '@charset "UTF-8";\na{}'),
    "empty": ("", ""),
}  # fmt: skip


@pytest.mark.parametrize(("before", "after"), DECLARATION_CASES.values(), ids=DECLARATION_CASES)
def test_repair_leaves_one_utf_8_declaration(before, after):
    repaired = em.repair(before.encode())
    assert repaired.data.decode() == after
    assert bool(repaired.changes) == (before != after)
    assert em.repair(repaired.data).changes == ()


def test_content_type_determines_file_type():
    assert em.repair(b"<p>a</p>", "text/plain").data == b"<p>a</p>"
    assert em.repair(b"just words", "text/html").data == META.encode() + b"just words"
    assert em.repair(b"<rss></rss>", "text/html").data == b"<rss></rss>"


def test_bom_that_overrides_wrong_header_is_kept():
    data = f"\ufeff{META}<p>é".encode()
    assert em.repair(data, "text/html; charset=koi8-r").data == data


@pytest.mark.parametrize(("meta_count", "remaining_count"), [(3000, 0), (9000, 8999)])
def test_duplicate_metas_are_removed_unless_above_limit(meta_count, remaining_count):
    repaired = em.repair(b"<meta charset=latin1>" * meta_count + b"<p>caf\xe9").data
    assert (repaired.count(b"latin1"), em.decode(repaired)[0][-4:], em.repair(repaired).data) == (
        remaining_count,
        "café",
        repaired,
    )
