"""The worker's RPC methods, run in CPython against an in-memory host."""

import gc
import gzip
import io
import json
import sys
import zipfile
from types import SimpleNamespace

import pytest
from hypothesis import given, settings, strategies as st

import encodingmatrix as em
from encodingmatrix import analysis
from encodingmatrix.analysis import Analysis
from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from encodingmatrix.web_api import Worker, collection
from encodingmatrix.web_api.lazy_imports import LazyModuleFinder, LibraryNotLoaded
from encodingmatrix.web_api.samples import SAMPLES
from encodingmatrix.workspace import captures
from tests.shared import load_cases

KYOTO = SAMPLES["shift-jis"].build_document().data
DEFECT_CASES = load_cases("repair") + load_cases("structure")[::4]


class FakeHost:
    lol_html = None

    def __init__(self, files):
        self.files = list(files.items())
        self.output = bytearray()

    def get_file_count(self):
        return len(self.files)

    def get_file_name(self, index):
        return self.files[index][0]

    def get_file_size(self, index):
        return len(self.files[index][1])

    def get_modified_time(self, index):
        return 1e9

    def read_range(self, index, start, end):
        return SimpleNamespace(to_bytes=lambda: self.files[index][1][start:end])

    def write_output(self, data):
        self.output += data


class WorkerClient:
    """Opens `files` in a new worker, and calls it as the web app does."""

    def __init__(self, files):
        self.host = FakeHost(files)
        self.worker = Worker(self.host, LazyModuleFinder({}))
        self.open_response = self.send_request("open_source", source={"kind": "files"}, locale="en-US")

    def send_request(self, method, **arguments):
        return json.loads(self.worker.handle_request(method, json.dumps(arguments)))

    def call_method(self, method, **arguments):
        response = self.send_request(method, **arguments)
        assert "result" in response, response
        return response["result"]

    def build_report(self, **changed_fields):
        return self.call_method("build_report", form=self.open_response["result"]["settings"] | changed_fields)

    def iter_progress(self, method, first_arguments, **later_arguments):
        """Call `method` until it finishes. As in worker.js, a call that needs a missing library is retried."""
        arguments = first_arguments
        while True:
            response = self.send_request(method, **arguments)
            if "missingLibrary" not in response:
                yield response["result"]
                if response["result"]["isFinished"]:
                    return
                arguments = later_arguments

    def build_table(self, **options):
        self.call_method("start_plan", options={"code": False, "suspected": False, "overrides": []} | options)
        rows = (row for progress in self.iter_progress("advance_plan", {}) for row in progress["rows"])
        return list({row["index"]: row for row in rows}.values())

    def open_zip(self):
        *_, progress = self.iter_progress("advance_zip", {"restart": True}, restart=False)
        archive = zipfile.ZipFile(io.BytesIO(self.host.output[-progress["size"] :]))
        assert archive.infolist()[0].header_offset == 0
        return archive

    def read_zip(self):
        with self.open_zip() as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def join_runs(styled_text):
    return "".join(run["text"] for run in styled_text["runs"])


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def assert_document_methods_succeed(data):
    client = WorkerClient({"page.html": data})
    if "inputError" in client.open_response:
        return
    report = client.build_report()
    rows = report["grid"]["rows"]
    assert sorted(name for row in rows for name in row["encodings"]) == sorted(em.Encoding)
    is_web_encoding = report["diagnosis"]["actual"]["encoding"] in set(em.Encoding)
    assert sum(row["isSelected"] for row in rows) == (1 if is_web_encoding else 0)
    assert {row["isCollapsed"] for row in rows if row["usedBy"]} == {False}
    client.call_method("search_word", word="é")
    for method in ("build_complete_grid", "list_changes", "download_repair", "download_json", "render_markdown"):
        client.call_method(method)
    for method in ("render_preview", "build_strip"):
        client.call_method(method, encoding=report["diagnosis"]["selectedEncoding"])


@pytest.mark.parametrize("case", DEFECT_CASES, ids=lambda case: case["id"])
def test_document_methods_succeed_for_defect_case(case):
    assert_document_methods_succeed(case["data"])


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from([b"<p>", b"<title>", b"\x1b$B", b"\xff\xfe", b"\xef\xbb\xbf", b" "]) | st.binary(), max_size=6
    )
)
def test_document_methods_succeed_for_arbitrary_bytes(chunks):
    assert_document_methods_succeed(b"".join(chunks))


def test_method_outside_rpc_methods_is_not_dispatched():
    assert "inputError" in WorkerClient({"page.html": KYOTO}).send_request("describe_document", note="")


@pytest.mark.parametrize(
    ("name", "build_data"),
    [("huge.html", lambda: b" " * (MAX_DOCUMENT_BYTES + 1)), ("logo.png", lambda: b"\x89PNG\r\n\x1a\n" + bytes(64))],
)
def test_rejected_file_is_named_in_error(name, build_data):
    assert WorkerClient({name: build_data()}).open_response["inputError"].startswith(f"“{name}”: ")


@pytest.mark.parametrize(
    ("field_value", "expected_encoding"),
    [("KOI8-R", "KOI8-R"), ("charset=koi8-r", "KOI8-R"), ('; charset="gbk"', "GBK"), ("tex", "UTF-8")],
)
def test_bare_charset_in_header_field_is_taken_as_charset(field_value, expected_encoding):
    report = WorkerClient({"page.html": "<meta charset=utf-8>é".encode()}).build_report(contentType=field_value)
    assert report["diagnosis"]["browser"]["encoding"] == expected_encoding


def test_changing_settings_reuses_matrix(monkeypatch):
    calls = []
    build_matrix = analysis.build_matrix
    monkeypatch.setattr(analysis, "build_matrix", lambda *args: calls.append(args) or build_matrix(*args))
    client = WorkerClient({"kyoto.html": KYOTO})
    changes = {"url": "example.ru"}, {"locale": "ko", "policy": "locale"}, {"contentType": "text/html; charset=big5"}
    encodings = [client.build_report(**change)["diagnosis"]["browser"]["encoding"] for change in changes]
    assert encodings == ["Shift_JIS", "EUC-KR", "Big5"]
    assert len(calls) == 1


def test_headline_omits_status_that_repeats_title():
    diagnosis = WorkerClient({"page.html": "<meta charset=utf-8><p>Très bien".encode()}).build_report()["diagnosis"]
    assert diagnosis["title"] == "Nothing is wrong"
    assert diagnosis["headline"].startswith("Browsers will use UTF-8")


@pytest.mark.parametrize(
    ("data", "browser_text", "repaired_text"),
    [
        pytest.param(SAMPLES["encoded-twice"].build_document().data, "GrÃ¼ÃŸe", "Grüße", id="stored-mojibake"),
        pytest.param(SAMPLES["two-encodings"].build_document().data, "\ufffdQu\ufffd", "¡Qué", id="mixed-encodings"),
        pytest.param("<title>Grüße aus Köln</title>".encode("utf-32"), "NUL", "Grüße aus Köln", id="non-web-encoding"),
    ],
)
def test_diagnosis_shows_repaired_sample_if_no_decoding_is_correct(data, browser_text, repaired_text):
    diagnosis = WorkerClient({"page.html": data}).build_report()["diagnosis"]
    assert diagnosis["title"] == "Visitors see garbled text"
    assert browser_text in join_runs(diagnosis["browser"]["sample"])
    assert repaired_text in join_runs(diagnosis["actual"]["sample"])


@pytest.mark.parametrize(
    ("data", "browser_text", "likely_text"),
    [
        ("<meta charset=latin1><title>Log</title><p>Dzień dobry".encode("l2"), "Dzieñ", "Dzień"),
        ("<meta charset=utf-8><title>Trip</title><p>â€™".encode(), "â€™", "’"),
    ],
)
def test_diagnosis_shows_likely_text_for_suspected_defect(data, browser_text, likely_text):
    diagnosis = WorkerClient({"page.html": data}).build_report()["diagnosis"]
    assert diagnosis["tone"] == "warning"
    assert browser_text in join_runs(diagnosis["browser"]["sample"])
    assert likely_text in join_runs(diagnosis["actual"]["sample"])


@pytest.mark.slow
def test_closed_documents_do_not_leak_memory():
    client = WorkerClient({"kyoto.html": KYOTO})

    def count_blocks_after_opening(numbers):
        for number in numbers:
            client.host.files = [(f"{number}.html", KYOTO + b"<p>%d" % number)]
            client.call_method("open_source", source={"kind": "files"}, locale="en-US")
            client.build_report()
        gc.collect()
        sys._clear_type_cache()
        return sys.getallocatedblocks()

    baseline = count_blocks_after_opening(range(20))
    assert count_blocks_after_opening(range(20, 220)) - baseline < 200


def test_markdown_escapes_document_name_and_text():
    title = "é | ![x](https://x.test) <b> @someone"
    client = WorkerClient({"[a](b).html": f"<meta charset=utf-8><title>{title}</title>".encode()})
    client.build_report()
    markdown = client.call_method("render_markdown")
    assert r"## Encoding report: \[a\](b).html" in markdown
    assert r"é \| \!\[x\](https\://x.test) \<b\> \@someone" in markdown


def test_zip_combines_archives_and_loose_files():
    photo = b"\x89PNG\r\n\x1a\n" + bytes(3 << 20)
    archive = build_zip({"index.html": KYOTO, "photo.png": photo})
    client = WorkerClient(
        {
            "a.zip": archive,
            "b.zip": archive,
            "c.html.gz": gzip.compress(KYOTO),
            "truncated.zip": archive[:60],
            "index.html": KYOTO,
        }
    )
    rows, output_files = client.build_table(), client.read_zip()
    assert [row["name"] for row in rows if row["status"] == "failed"] == ["truncated.zip"]
    pages = dict.fromkeys(["a.zip/index.html", "b.zip/index.html", "c.html", "index.html"], em.repair(KYOTO).data)
    assert output_files == pages | {"a.zip/photo.png": photo, "b.zip/photo.png": photo}
    for row in rows:
        assert ("result" in client.send_request("open_row", index=row["index"])) is (row["tone"] != "skipped")


def test_zip_preserves_modification_time_of_copied_file():
    client = WorkerClient({"a.html": KYOTO, "notes.txt": b"ASCII"})
    client.build_table()
    with client.open_zip() as archive:
        years = {entry.filename: entry.date_time[0] for entry in archive.infolist()}
    assert years["a.html"] > years["notes.txt"] == 2001


def test_new_plan_analyzes_only_overridden_files(monkeypatch):
    client = WorkerClient({f"site/{number}.php": b"<?php ?>" + KYOTO + bytes([48 + number]) for number in range(5)})
    original_rows = client.build_table()
    analyzed_names = set()
    get_transcoded = Analysis.transcoded.fget
    spy = property(lambda self: analyzed_names.add(self.document.name) or get_transcoded(self))
    monkeypatch.setattr(Analysis, "transcoded", spy)
    rows = client.build_table(overrides=[{"index": 3, "encoding": "KOI8-R", "suspected": False}])
    assert analyzed_names == {"3.php"}
    assert [row["index"] for row in rows if row not in original_rows] == [3]


def test_override_applies_to_its_row_across_parts():
    client = WorkerClient(
        {"a.html": KYOTO, "b.zip": build_zip({"c.html": KYOTO, "d.html": KYOTO}), "e.html.gz": gzip.compress(KYOTO)}
    )
    rows = client.build_table(
        overrides=[{"index": index, "encoding": "KOI8-R", "suspected": False} for index in (2, 3)]
    )
    assert [row["actual"] for row in rows] == ["Shift_JIS", "Shift_JIS", "KOI8-R", "KOI8-R"]
    assert ["京都" in data.decode() for data in client.read_zip().values()] == [True, True, False, False]


def test_plan_and_zip_restart_after_missing_library(monkeypatch):
    read_documents = captures.read_documents
    missing_libraries = []

    def read_documents_or_raise(file, name):
        if missing_libraries:
            raise LibraryNotLoaded(missing_libraries.pop())
        return read_documents(file, name)

    monkeypatch.setattr(captures, "read_documents", read_documents_or_raise)
    monkeypatch.setattr(collection, "_TIME_SLICE_SECONDS", -1)
    client = WorkerClient({"a.html": KYOTO, "b.html.gz": gzip.compress(KYOTO)})
    missing_libraries.append("spare")
    assert [row["name"] for row in client.build_table()] == ["a.html", "b.html.gz"]
    missing_libraries.append("spare")
    assert client.read_zip() == dict.fromkeys(["a.html", "b.html"], em.repair(KYOTO).data)
    assert missing_libraries == []


def test_abandoned_zip_does_not_write_into_later_download(monkeypatch):
    monkeypatch.setattr(collection, "_TIME_SLICE_SECONDS", -1)
    client = WorkerClient({"a.html": KYOTO, "b.html": KYOTO})
    client.build_table()
    assert not client.call_method("advance_zip", restart=True)["isFinished"]
    client.call_method("open_source", source={"kind": "sample", "id": "koi8-r"}, locale="en-US")
    client.host.output.clear()
    gc.collect()
    assert client.host.output == b""


@pytest.mark.parametrize(
    ("input_name", "expected_name"),
    [("site/a.php", "a.utf-8.php"), ("a.html.gz", "a.utf-8.html"), ("a\u202e", "a_.utf-8.html")],
)
def test_download_name_is_derived_from_input_name(input_name, expected_name):
    client = WorkerClient({input_name: gzip.compress(KYOTO) if input_name.endswith(".gz") else KYOTO})
    client.build_report()
    assert client.call_method("download_repair")["name"] == expected_name
