"""For mutated input to each parser: only InputError is raised, and a second repair changes nothing.

ENCODINGMATRIX_FUZZ_SCALE=100 runs 100 times as many seeds.
"""

import csv
import io
import json
import os
import random
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

import encodingmatrix as em
from encodingmatrix.cli import main
from encodingmatrix.decoding import BOM
from encodingmatrix.file_types.data_structure import has_same_structure
from encodingmatrix.file_types.registry import FILE_TYPES
from encodingmatrix.migrating import streaming
from encodingmatrix.migrating.in_place.journal import JOURNAL_FILE_NAME, load_journal
from encodingmatrix.migrating.in_place.state_directory import get_state_directory, list_runs
from tests.fuzz import capture_inputs
from tests.fuzz.mutation import mutate_bytes
from tests.migrating.helpers import HAS_BYTE_NAMES, build_page, encode_cp1251, read_tree, write_tree
from tests.migrating.site_generator import HTACCESS_TEMPLATES, LANGUAGES, Site, generate_site
from tests.migrating.test_random_sites import assert_migration_invariants

SCALE = int(os.environ.get("ENCODINGMATRIX_FUZZ_SCALE", "1"))
SOURCE_TEMPLATES = {
    "a.py": "#!/usr/bin/python\n# -*- coding: LABEL -*-\nprint('TEXT', open('a.txt', encoding='LABEL'))",
    "a.pl": 'use encoding \'LABEL\';\nprint "Content-Type: text/html; charset=LABEL\\n\\nTEXT"; open(F, "<$dir/a");',
    "a.php": "<?php declare(encoding='LABEL'); ini_set('default_charset', 'LABEL'); include 'b.php'; ?><p>TEXT",
    "a.jsp": '<%@ page contentType="text/html; charset=LABEL" pageEncoding="LABEL" %><%@ include file="b.jsp" %>TEXT',
    "a.asp": '<%@ CodePage=1251 %><% Response.Charset = "LABEL" %><!--#include file="b.inc"--><p>TEXT',
    "a.sql": "SET NAMES LABEL;\nCREATE TABLE t (b blob);\nINSERT INTO t VALUES ('TEXT', _binary 'a');",
    "a.po": 'msgid ""\nmsgstr "Content-Type: text/plain; charset=LABEL\\n"\nmsgid "a"\nmsgstr "TEXT"\n',
    "a.css": '@charset "LABEL";\n@import url("b.css?WORD");\np::after { content: "TEXT" }',
    "a.js": "// TEXT\ndocument.write('<script src=b.js charset=LABEL></script><form action=a.php>'); fetch('a.csv')",
    "a.bat": "@chcp 866\r\necho TEXT\r\n",
    "a.rc": '#pragma code_page(1251)\nSTRINGTABLE { 1, "TEXT" }',
    "a.xml": '<?xml version="1.0" encoding="LABEL"?><?xml-stylesheet href="a.css"?><rss><title>TEXT</title></rss>',
    "a.tpl": "---\ntitle: WORD\n---\n{% include 'b.tpl' %}<meta charset=LABEL><a href='?q=WORD'>{{ TEXT }}",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nTEXT\n",
}
SETTINGS_TEMPLATES = {
    ".htaccess": HTACCESS_TEMPLATES,
    ".user.ini": ['default_charset = "LABEL"'],
    "nginx.conf": ["server { charset LABEL; source_charset LABEL; }"],
    "web.config": ['<?xml version="1.0"?><globalization fileEncoding="LABEL" responseEncoding="LABEL"/>'],
    ".gitattributes": ['*.[hj]* text working-tree-encoding=LABEL\n"[attr]a b" working-tree-encoding=UTF-8'],
}
CONFIG_LINES = [
    b'select = ["undeclared"]\nignore = ["not-utf-8"]',
    b'exclude = ["**/[a-c]*.htm?", "!/a.html"]\ninclude = ["*.dat"]',
    b'per-file-encodings = { "a.*" = "koi8-r" }',
    b"strict = true\ncode = true\nrequire-utf8 = true",
    b'content-type = "text/html; charset=gbk"\nurl = "http://example.ru:80/"',
    b'locale = "ru-RU"\npolicy = "browser"\nlanguage = "ru"',
]
DATA_DOCUMENTS = {
    "a.json": ['{"cafÃ©": ["dÃ©jÃ\xa0 vu", 1e3, "â€œa\\"bâ€\x9d"], "b": {"c": "Ð¿Ñ€Ð¸Ð²ÐµÑ‚ Ð¼Ð¸Ñ€\\\\"}}'],
    "a.csv": ['id,name\r\n1,"crÃ¨me, ""brÃ»lÃ©e"""\r\n2,Ð¿Ñ€Ð¸Ð²ÐµÑ‚\r\n', "a;b\nƒeƒXƒg‚Å‚·;•\\Ž¦ƒ|ƒCƒ“ƒg\n"],
}
ENCODED_WORDS = [
    b"=?utf-8?B?0J/RgNC40LLQtdGC?= =?utf-8?Q?_caf=C3=A9?=",
    b"Re: =?iso-2022-jp?b?GyRCJUYlOSVIGyhC?=",
    b"=?koi8-r*ru?q?=F0=D2=C9=D7=C5=D4?=\r\n =?gb2312?B?1tDOxA==?=",
]
STREAM_CODECS = {"cp1251": ["koi8-r"], "cp932": ["euc-jp", "iso2022_jp"], "cp949": ["iso2022_kr", "johab"]}
STREAM_BYTES = 1_200_000


class UnseekableFile(io.BytesIO):
    def seekable(self):
        return False


def check_source_file(rng, _):
    site = Site(rng, rng.choice(LANGUAGES))
    name = rng.choice(list(SOURCE_TEMPLATES))
    data = mutate_bytes(rng, site.encode(SOURCE_TEMPLATES[name]), list(map(site.encode, SOURCE_TEMPLATES.values())))
    assert_migration_invariants({name: data}, include_code=True)
    with suppress(em.InputError):
        repaired = em.repair(data, name=name).data
        assert em.repair(repaired, name=name).data == repaired


def check_site(rng, _):
    files = generate_site(rng.random()).build_files()
    for name in rng.choices(list(files), k=2):
        files[name] = mutate_bytes(rng, files[name], list(files.values()))
    assert_migration_invariants(files, include_code=rng.random() < 0.5)


def check_server_settings(rng, _):
    site = Site(rng, rng.choice(LANGUAGES))
    name = rng.choice([*SETTINGS_TEMPLATES, *[".htaccess"] * 6])
    settings = mutate_bytes(rng, site.encode("\n".join(rng.choices(SETTINGS_TEMPLATES[name], k=2))))
    assert_migration_invariants({name: settings, "a.html": site.encode(build_page(label="LABEL", text="TEXT"))})


def check_configuration(rng, directory):
    name = rng.choice(["encodingmatrix.toml", "pyproject.toml", ".gitignore"])
    text = b"**/[a-c]*.htm?\n!/a\\.html\n" if name == ".gitignore" else rng.choice(CONFIG_LINES)
    header = b"[tool.encodingmatrix]\n" if name == "pyproject.toml" else b""
    files = {name: header + mutate_bytes(rng, text, CONFIG_LINES), "a.html": encode_cp1251(build_page())}
    write_tree(directory, files | {".git/HEAD": b""})
    for arguments in ["check", "--jsonl"], ["fix", "--diff"]:
        assert main([*arguments, "-j", "1", str(directory)]) in (0, 1, 2)


def check_journal_syntax(rng, directory):
    seed = (Path(__file__).parents[1] / "data/journal_v1" / JOURNAL_FILE_NAME).read_bytes()
    (directory / JOURNAL_FILE_NAME).write_bytes(mutate_bytes(rng, seed))
    # It is only loaded, because its paths are arbitrary.
    with suppress(em.InputError):
        load_journal(directory)


def check_journal_records(rng, directory):
    """Undo or recover a real run whose records are rearranged. Every value comes from that run, and so is inside it."""
    name = os.fsdecode(encode_cp1251("Библиотека.html")) if HAS_BYTE_NAMES else "b.html"
    write_tree(directory, {path: encode_cp1251(build_page(path[:1])) for path in ("a.html", f"sub/{name}")})
    contents = set(read_tree(directory).values())
    list(em.migrate(directory, in_place=True, rename_files=True))
    contents |= set(read_tree(directory).values())
    (run_directory,) = list_runs(get_state_directory())
    header, *records = map(json.loads, (run_directory / JOURNAL_FILE_NAME).read_text().splitlines())
    values = [value for record in records for value in record.values()] + [None, True, -1, str(directory / "sub")]
    for _ in range(rng.randint(1, 3)):
        record = records.pop(rng.randrange(len(records)))
        record[rng.choice(list(record))] = rng.choice(values) if rng.random() < 0.5 else None
        for copy in rng.choices([record, *records, *records], k=rng.randrange(3)):
            records.insert(rng.randint(0, len(records)), dict(copy))
    (run_directory / JOURNAL_FILE_NAME).write_text("".join(f"{json.dumps(item)}\n" for item in (header, *records)))
    if rng.random() < 0.5:
        (get_state_directory() / "active" / run_directory.name).touch()
    try:
        assert main(["undo", str(directory)]) in (0, 1, 2)
        assert set(read_tree(directory).values()) <= contents
    finally:
        shutil.rmtree(get_state_directory())


def generate_stream(rng):
    """Generate over 1 MiB of text, from up to three runs that may differ in their encoding."""
    _, codec, sentence, _ = rng.choice(LANGUAGES)
    codecs = [codec, codec, "utf-8", rng.choice(["utf-16", "utf-16-le", "utf-32"]), *STREAM_CODECS.get(codec, ())]
    line_end, data = rng.choice(["\n", "\n", "\r\n", " ", ""]), b""
    sizes = [STREAM_BYTES, *rng.choices([100, 3000, 300_000], k=rng.randrange(3))]
    for size in rng.sample(sizes, len(sizes)):
        line = rng.choice([sentence, sentence, "GET /index.html 200"]) + line_end
        run_codec = rng.choice(codecs)
        data += (line * (size // len(line.encode(run_codec)) + 1)).encode(run_codec)
    return mutate_bytes(rng, data) if rng.random() < 0.6 else data


def check_stream_detection(rng, _):
    data, results = generate_stream(rng), []
    for chunk_size in len(data) + 1, rng.randint(1000, 400_000):
        detector = em.UniversalDetector()
        for start in range(0, len(data), chunk_size):
            detector.feed(data[start : start + chunk_size])
        results.append(detector.close())
    assert results[0] == results[1]
    errors = rng.choice(["strict", "replace", "ignore"])
    with suppress(em.InputError):
        text = em.open_text(io.BytesIO(data), errors=errors, newline="").read()
        assert (text == data.decode(results[0]["encoding"], errors)) is True
    with suppress(em.InputError):
        em.open_text(UnseekableFile(data), errors=errors).read()


def check_streaming_fix(rng, directory):
    name = rng.choice(["a.txt", "a.csv"])
    write_tree(directory / "0", {name: generate_stream(rng)})
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(streaming, "MAX_DOCUMENT_BYTES", 0)
        (first,), (second,) = (list(em.migrate(directory / f"{step}", directory / f"{step + 1}")) for step in (0, 1))
    assert "could not be checked" not in first.reason
    assert second.status in (("unchanged", "skipped") if first.status == "converted" else (first.status,))
    if first.status == "converted":
        (directory / "1" / name).read_bytes().decode()


def parse_shape(name, data):
    """Parse `data` with the standard library. Return its keys and nesting, or its row lengths, or None if invalid."""

    def get_shape(value):
        return [get_shape(item) for item in value] if isinstance(value, list) else "" if type(value) is str else value

    try:
        text = data.removeprefix(BOM).decode()
        if name == "a.csv":
            return list(map(len, csv.reader(io.StringIO(text, newline=""), delimiter=";" if ";" in text[:2] else ",")))
        return get_shape(json.loads(text, object_pairs_hook=lambda pairs: [[(key,), item] for key, item in pairs]))
    except (ValueError, RecursionError, csv.Error):
        return None


def check_data_structure(rng, _):
    name = rng.choice(list(DATA_DOCUMENTS))
    original = rng.choice(DATA_DOCUMENTS[name]).encode()
    data = mutate_bytes(rng, original)
    if has_same_structure(original, data, FILE_TYPES[name[2:]]) and name == "a.csv":
        assert parse_shape(name, data) in (None, parse_shape(name, original))
    with suppress(em.InputError):
        repair = em.repair(data, name=name)
        assert em.repair(repair.data, name=name).data == repair.data
        if repair.encoding == "UTF-8" and (shape := parse_shape(name, data)) and data[:3] == original[:3]:
            assert parse_shape(name, repair.data) == shape


def check_capture_or_paste(rng, _):
    capture_inputs.check_input(mutate_bytes(rng, rng.choice(capture_inputs.SEEDS), capture_inputs.SEEDS))


def check_encoded_words(rng, _):
    data = mutate_bytes(rng, rng.choice(ENCODED_WORDS), ENCODED_WORDS)
    (fixed_text,) = em.ungarble_column([data.decode(errors="surrogateescape")])
    assert em.ungarble_column([fixed_text]) == [fixed_text]
    with suppress(em.InputError):
        repaired = em.repair(b"<meta charset=utf-8><p>" + data).data
        assert em.repair(repaired).data == repaired


SEED_COUNT_BY_CHECK = {
    check_source_file: 60,
    check_site: 15,
    check_server_settings: 60,
    check_configuration: 30,
    check_journal_syntax: 200,
    check_journal_records: 15,
    check_stream_detection: 4,
    check_streaming_fix: 3,
    check_data_structure: 25,
    check_capture_or_paste: 200,
    check_encoded_words: 60,
}


@pytest.mark.parametrize("round_index", range(SCALE))
@pytest.mark.parametrize("check", SEED_COUNT_BY_CHECK, ids=lambda check: check.__name__.removeprefix("check_"))
def test_mutated_input_satisfies_invariants(check, round_index, tmp_path):
    seed_count = SEED_COUNT_BY_CHECK[check]
    for seed in range(round_index * seed_count, (round_index + 1) * seed_count):
        with tempfile.TemporaryDirectory(dir=tmp_path, prefix=f"seed-{seed}-") as directory:
            check(random.Random(seed), Path(directory))
