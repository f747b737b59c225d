import gzip
import os
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice, repeat

import pytest

import encodingmatrix as em
from encodingmatrix.scanning.jobs import FileJob
from tests.cli.helpers import MISLABELLED_PAGE, UTF_8_PAGE, WINDOWS_1251_PAGE
from tests.sources.captures import PNG, build_response, build_warc_record, build_zip


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crawl = [
        build_warc_record("http://example.ru/", build_response()),
        build_warc_record("http://example.ru/a.js", build_response(b"'\xe9'", content_type="text/javascript")),
        build_warc_record("http://example.ru/b.html", build_response(PNG)),
    ]
    contents = {
        "A.HTM": UTF_8_PAGE,
        "about": b"\r\n<title>Saved with no extension",
        "app.js": "'é'".encode(),
        "broken.html": PNG,
        "crawl.dat": b"".join(crawl),
        "item.php?id=7".replace("?", "@"): WINDOWS_1251_PAGE,
        "logo.png": PNG,
        "old.zip": build_zip({"a.html": MISLABELLED_PAGE, "a.css": b"p {}"}),
        "source.php": b"<?php include 'head'; ?><body>",
        ".git/a.html": UTF_8_PAGE,
        "sub/b.html.gz": gzip.compress(UTF_8_PAGE),
    }
    for name, data in contents.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_bytes(data)
    return "site"


def test_scan_yields_documents_of_directory_in_order(site):
    results = [(result.name.replace(os.sep, "/"), result.has_errors) for result in em.scan([site])]
    assert results == [
        ("site/A.HTM", False),
        ("site/about", False),
        ("site/app.js", False),
        ("site/broken.html", True),
        ("site/crawl.dat!http://example.ru/", False),
        ("site/crawl.dat!http://example.ru/a.js", False),
        ("site/item.php@id=7", False),
        ("site/old.zip!a.html", True),
        ("site/old.zip!a.css", False),
        ("site/sub/b.html.gz", False),
    ]


def test_explicit_file_is_checked_regardless_of_type(site):
    script, image, missing = em.scan([f"{site}/app.js", f"{site}/logo.png", "missing"])
    assert (script.actual, "PNG" in image.problem, missing.problem) == ("UTF-8", True, "No such file or directory.")


def test_result_matches_report(site):
    result, _ = em.scan(f"{site}/old.zip", url="ru")
    report = em.analyze(MISLABELLED_PAGE, url="ru")
    assert (result.encoding, result.findings[0]) == (report.verdict.encoding, report.findings[0])


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
def test_scan_skips_pipes_and_directory_symlinks(tmp_path):
    os.mkfifo(tmp_path / "pipe.html")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.html").symlink_to("nowhere")
    assert [result.problem for result in em.scan([tmp_path])] == ["No such file or directory."]


@pytest.mark.parametrize("executor_class", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_executor_gives_same_results_as_calling_thread(site, executor_class):
    with executor_class(2) as executor:
        assert list(em.scan([site], executor=executor)) == list(em.scan([site]))


def test_invalid_context_is_rejected_before_iteration():
    with pytest.raises(em.InputError):
        em.scan([], policy="nonesuch")


class RecordingExecutor(Executor):
    """Records the submitted batches, and runs each only when its result is requested."""

    def __init__(self):
        self.in_flight, self.max_in_flight, self.batches = 0, 0, []

    def submit(self, function, batch):
        def compute_result():
            self.in_flight -= 1
            return function(batch)

        self.batches.append(batch)
        self.in_flight += 1
        self.max_in_flight = max(self.max_in_flight, self.in_flight)
        future = Future()
        future.result = compute_result
        return future


def test_tasks_in_flight_are_bounded_and_contain_only_paths(site):
    executor = RecordingExecutor()
    assert len(list(islice(em.scan(repeat(f"{site}/A.HTM"), executor, max_in_flight=3), 40))) == 40
    assert executor.max_in_flight == 3
    assert {type(task.job) for batch in executor.batches for task in batch} == {FileJob}


@pytest.mark.parametrize("is_gzipped", [False, True])
def test_large_warc_is_split_into_shards(tmp_path, is_gzipped):
    urls = [f"http://example.ru/{number}" for number in range(20)]
    body = build_response(WINDOWS_1251_PAGE + os.urandom(50_000).hex().encode())
    (tmp_path / "crawl").write_bytes(b"".join(build_warc_record(url, body, gzip=is_gzipped) for url in urls))
    executor = RecordingExecutor()
    assert [result.url for result in em.scan([tmp_path / "crawl"], executor)] == urls
    assert len(executor.batches) > 2
    assert {type(task.job) for batch in executor.batches for task in batch} == {FileJob}
