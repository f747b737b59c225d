"""A capture is a site: its subresources inherit encodings, and no record is lost or taken for a whole page."""

import base64
import gzip
import io
import zipfile

import pytest

import encodingmatrix as em
from encodingmatrix.sources import shards
from encodingmatrix.workspace import AnalysisOptions, captures
from tests.shared import load_cases
from tests.sources.captures import PAGE, build_har, build_har_entry, build_response, build_warc_record

TEXT = "Съешь ещё этих мягких французских булок"
UTF_8_PAGE = '<!doctype html><meta charset="utf-8">'


def build_crawl(bodies_by_url):
    media_types = {"js": "text/javascript", "css": "text/css"}
    return b"".join(
        build_warc_record(url, build_response(body, content_type=media_types.get(get_url_suffix(url), "text/html")))
        for url, body in bodies_by_url.items()
    )


def get_url_suffix(url):
    return url.partition("?")[0].rpartition(".")[2]


def scan_crawl(tmp_path, data):
    (path := tmp_path / "crawl.warc").write_bytes(data)
    return {result.url: result for result in em.scan(path)}


def write_case(tmp_path, case_id):
    (case,) = (case for case in load_cases("sites") if case["id"] == case_id)
    ((name, data),) = case["files"].items()
    (path := tmp_path / name).write_bytes(base64.b64decode(data))
    return path


@pytest.mark.parametrize(("case_id", "expected_count"), [("web-app-modern-har", 3), ("web-app-modern-warc-gz", 4)])
def test_healthy_capture_has_no_errors(tmp_path, case_id, expected_count):
    path = write_case(tmp_path, case_id)
    results = list(em.scan(path))
    assert [(result.url[:5], result.has_errors) for result in results] == [("http:", False)] * expected_count
    outcomes = list(em.migrate(path, tmp_path / "out.zip"))
    assert [outcome.status in ("unchanged", "converted") for outcome in outcomes] == [True] * expected_count
    assert {outcome.status for outcome in outcomes if outcome.kind != "html"} <= {"unchanged"}


def test_wacz_page_that_header_garbles_gets_task(tmp_path):
    outcomes = list(em.migrate(write_case(tmp_path, "web-app-crawl-wacz"), tmp_path / "out.zip"))
    (outcome,) = (outcome for outcome in outcomes if "/lie" in outcome.name)
    assert "header-must-change" in [task.code for task in outcome.tasks]
    names = zipfile.ZipFile(tmp_path / "out.zip").namelist()
    assert {name.partition("/")[0] for name in names} == {"127.0.0.1_43955"}
    assert "127.0.0.1_43955/s.css" in names


def test_zipped_har_gives_pages_with_urls_and_headers(tmp_path):
    path = write_case(tmp_path, "web-app-pw-har-zip")
    results = [(result.url.rpartition("/")[2], result.source, result.has_errors) for result in em.scan(path)]
    # The header of /lie3 does garble it.
    assert results == [("lie3", "header", True), ("ok", "header", False)]
    assert [outcome.status for outcome in em.migrate(path)] == ["converted"] * 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("script_encoding", "has_errors"), [("cp1251", False), ("utf-8", True)])
def test_subresources_inherit_encoding_of_their_page(tmp_path, script_encoding, has_errors, order):
    bodies = {
        "http://a.test/news/?id=1": b"<meta charset=cp1251><script src=//cdn.test/m.js?v=2></script>"
        b"<link rel=stylesheet href=/a.css>",
        "http://cdn.test/m.js?v=2": f"alert('{TEXT}')".encode(script_encoding),
        "http://a.test/a.css": b'@import "b.css";',
        "http://a.test/b.css": f"p:after{{content:'{TEXT}'}}".encode(script_encoding),
    }
    results = scan_crawl(tmp_path, build_crawl(dict([*bodies.items()][::order])))
    for url in "http://cdn.test/m.js?v=2", "http://a.test/b.css":
        assert (results[url].encoding, results[url].source, results[url].has_errors) == (
            "windows-1251",
            "loader",
            has_errors,
        )


def test_script_does_not_inherit_from_other_site_with_same_file_name(tmp_path):
    script = f"alert('{TEXT}')"
    bodies = {
        "http://a.test/": b"<meta charset=cp1251><script src=/js/main.js></script><script src=a.js></script>",
        "http://a.test/a.js": script.encode("cp1251"),
        "http://b.test/js/main.js": script.encode(),
    }
    assert [result.has_errors for result in scan_crawl(tmp_path, build_crawl(bodies)).values()] == [False] * 3


@pytest.mark.parametrize(("host", "expected"), [("a.test", True), ("b.test", False)])
def test_frame_inherits_only_within_its_host(tmp_path, host, expected):
    url = f"http://{host}/menu.html"
    bodies = {"http://a.test/": f"{UTF_8_PAGE}<iframe src={url}></iframe>".encode(), url: f"<html>{TEXT}".encode()}
    assert (scan_crawl(tmp_path, build_crawl(bodies))[url].source == "loader") is expected


def test_number_of_spooled_loaders_is_bounded():
    page = f"{UTF_8_PAGE}<script src=/m.js></script>".encode()
    data = build_crawl({f"http://a.test/?{index}": page for index in range(40)} | {"http://a.test/m.js": TEXT.encode()})
    analyzed_names = set()

    def map_jobs(function, jobs):
        return (analyzed_names.add(job[0].name) or function(job) for job in jobs)

    list(captures.CaptureSite(lambda: io.BytesIO(data), "").resolve_dependencies(AnalysisOptions(), map_jobs))
    assert len(analyzed_names) == captures.MAX_LOADERS_PER_DEPENDENT + 1


def build_raw_record(record_type, block, *fields):
    lines = ["WARC/1.1", f"WARC-Type: {record_type}", "WARC-Target-URI: http://a.test/", *fields]
    return "\r\n".join([*lines, f"Content-Length: {len(block)}", "", ""]).encode() + block + b"\r\n\r\n"


def build_segments():
    response, origin = build_response(), "WARC-Segment-Origin-ID: <urn:a>"
    return [
        build_raw_record("response", response[:90], "WARC-Record-ID: <urn:a>", "WARC-Segment-Number: 1"),
        build_raw_record("continuation", response[90:120], origin, "WARC-Segment-Number: 2"),
        build_raw_record(
            "continuation",
            response[120:],
            origin,
            "WARC-Segment-Number: 3",
            f"WARC-Segment-Total-Length: {len(response)}",
        ),
    ]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_segments_are_joined_even_across_shard_size(monkeypatch, compress):
    monkeypatch.setattr(shards, "SHARD_BYTES", 1)
    first, second, last = build_segments()
    other = build_warc_record("http://b.test/", build_response())
    file = io.BytesIO(b"".join(map(compress, [first, other, second, last, other])))
    shard_list = list(shards.split_into_shards(file))
    documents = [document for shard in shard_list for document in shards.read_shard(file, shard)]
    assert [(document.data, document.is_cut_off) for document in documents] == [(PAGE, False)] * 3
    assert len(shard_list) == 2


def test_missing_segment_is_reported():
    first, _, last = build_segments()
    orphan, start = em.documents(first + last)
    assert "earlier segments" in orphan.problem
    assert (start.is_cut_off, PAGE.startswith(start.data)) == (True, True)


def test_revisit_is_counted_and_is_no_failure(tmp_path):
    data = build_warc_record("http://a.test/", build_response()) + build_raw_record("revisit", build_response(b""))
    assert [result.problem for result in scan_crawl(tmp_path, data).values()] == [None]
    assert [outcome.status for outcome in em.migrate(tmp_path / "crawl.warc")] == ["converted", "skipped"]
    assert em.analyze(data).actual == "windows-1251"


@pytest.mark.parametrize("container", ["http", "warc", "har"])
@pytest.mark.parametrize(
    ("content_range", "expected"),
    [("0-19/20", (False, False)), ("0-19/90", (True, False)), ("0-19/*", (True, False)), ("70-89/90", (False, True))],
)
def test_partial_response_is_not_whole_page(container, content_range, expected):
    body, value = b"<p>" + b"a" * 17, f"bytes {content_range}"
    response = build_response(body, f"Content-Range: {value}", status="HTTP/1.1 206 Partial Content")
    data = {
        "http": response,
        "warc": build_warc_record("http://a.test/", response),
        "har": build_har(build_har_entry("http://a.test/", 206, [("Content-Range", value)], text=body.decode())),
    }[container]
    (document,) = em.documents(data)
    assert (document.is_cut_off, "206" in (document.problem or "")) == expected


@pytest.mark.parametrize(("url", "has_task"), [("a.js?v=2", False), ("missing.js", True), ("//cdn.example/a.js", True)])
def test_captured_page_gets_task_only_for_script_outside_capture(tmp_path, url, has_task):
    page = f'<!doctype html><meta charset="windows-1251"><script src="{url}"></script><p>{TEXT}'
    bodies = {"http://a.ru/": page.encode("cp1251"), "http://a.ru/a.js": f'alert("{TEXT}")'.encode("cp1251")}
    (path := tmp_path / "crawl.warc").write_bytes(build_crawl(bodies))
    page_outcome, script_outcome = em.migrate(path, tmp_path / "out")
    assert (page_outcome.status, script_outcome.status) == ("converted", "converted")
    assert ("linked-files-change" in [task.code for task in page_outcome.tasks]) == has_task
