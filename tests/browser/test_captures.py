"""Compare the reports on captures that real browsers write with the reports on the bytes that were served."""

import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import encodingmatrix as em
from encodingmatrix.analysis import Analysis
from encodingmatrix.reporting.report import build_report
from tests.browser.browsers import find_firefox_path, launch_chromium
from tests.browser.firefox import TIMEOUT_SECONDS, launch_firefox
from tests.rules.servers import find_free_port
from tests.sources.captures import build_response

RUSSIAN_TEXT = "Старый мост через реку закрыли на ремонт, поэтому жители ездят на пароме."
JAPANESE_TEXT = "町の図書館は毎週月曜日がお休みです。新しい本は二階の閲覧室に並んでいます。"
FRENCH_TEXT = "Voilà déjà le café&nbsp;: il est près de la rivière, à côté du théâtre."


def build_page(text, codec, meta=None, header=None):
    source = f"<!doctype html>{f'<meta charset={meta}>' if meta else ''}<p>{text}"
    return source.encode(codec), f"text/html{f'; charset={header}' if header else ''}"


PAGES = {
    "correct-meta": build_page(RUSSIAN_TEXT, "cp1251", meta="windows-1251"),
    "correct-header": build_page(RUSSIAN_TEXT, "cp1251", header="windows-1251"),
    "correct-western": build_page(FRENCH_TEXT, "cp1252", meta="iso-8859-1"),
    "correct-japanese": build_page(JAPANESE_TEXT, "cp932", meta="shift_jis"),
    "correct-iso-2022-jp": build_page(JAPANESE_TEXT, "iso2022_jp", meta="iso-2022-jp"),
    "correct-utf-8": build_page(f"{FRENCH_TEXT}🙂", "utf-8", header="utf-8"),
    "undeclared-utf-8": build_page(RUSSIAN_TEXT, "utf-8"),
    "undeclared-legacy": build_page(JAPANESE_TEXT, "cp932"),
    "wrong-meta": build_page(RUSSIAN_TEXT, "utf-8", meta="windows-1251"),
    "wrong-western-meta": build_page(FRENCH_TEXT, "utf-8", meta="windows-1252"),
    "wrong-header": build_page(RUSSIAN_TEXT, "cp1251", meta="windows-1251", header="iso-8859-1"),
    "wrong-utf-8-header": build_page(RUSSIAN_TEXT, "cp1251", meta="windows-1251", header="utf-8"),
    "stored-mojibake": build_page(FRENCH_TEXT.replace("à", "a").encode().decode("cp1252"), "utf-8", header="utf-8"),
}
# Only the body length distinguishes these, and a HAR does not record it for a compressed body.
LENGTH_DEPENDENT_PAGES = {
    "utf-8-bom": build_page(RUSSIAN_TEXT, "utf-8-sig"),
    "utf-16": build_page(RUSSIAN_TEXT, "utf-16"),
    "wrong-japanese-header": build_page(JAPANESE_TEXT, "utf-8", header="shift_jis"),
}
ALL_PAGES = PAGES | LENGTH_DEPENDENT_PAGES
PATHS = [*PAGES, *(f"{name}?gzip" for name in PAGES), *LENGTH_DEPENDENT_PAGES]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name, _, content_encoding = self.path[1:].partition("?")
        frames = "".join(f'<iframe src="/{path}"></iframe>' for path in PATHS).encode(), "text/html"
        body, content_type = (ALL_PAGES | {"": frames}).get(name, (b"", "image/x-icon"))
        body = gzip.compress(body) if content_encoding else body
        headers = [f"Content-Length: {len(body)}"]
        if content_encoding:
            headers.append(f"Content-Encoding: {content_encoding}")
        self.wfile.write(build_response(body, *headers, status="HTTP/1.0 200 OK", content_type=content_type))


@pytest.fixture(scope="module")
def origin():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def summarize_report(report):
    problems = [(finding.code, finding.severity) for finding in report.findings if finding.severity != "note"]
    return report.verdict.encoding, report.verdict.source, report.actual, problems


def build_reports_by_path(har, origin):
    document_by_path = {document.url.removeprefix(origin): document for document in em.documents(har)}
    return {path: build_report(Analysis(document_by_path[path])) for path in PATHS}


def assert_reports_match_served_bytes(reports, origin):
    for path, report in reports.items():
        data, content_type = ALL_PAGES[path.partition("?")[0]]
        expected_report = em.analyze(data, content_type=content_type, url=origin + path)
        assert summarize_report(report) == summarize_report(expected_report), path
        assert (report.size, report.context.content_type) == (len(data), content_type), path


def assert_reports_information_loss(report, path):
    data, content_type = ALL_PAGES[path.partition("?")[0]]
    if path.startswith("undeclared"):
        assert (report.findings[0].code, report.findings[0].severity) == ("undeclared", "warning")
    else:
        assert (report.verdict.encoding, report.findings[0].severity) == (
            em.sniff(data, content_type=content_type).encoding,
            "error",
        )
    assert any("cannot be known" in finding.message for finding in report.findings)


@pytest.mark.parametrize("name", ["capture.har", "capture.zip"])
def test_playwright_har_report_matches_served_bytes(browser, origin, tmp_path, name):
    with browser.new_context(record_har_path=tmp_path / name) as context:
        context.new_page().goto(origin, wait_until="networkidle")
    assert_reports_match_served_bytes(build_reports_by_path((tmp_path / name).read_bytes(), origin), origin)


EXPORT_HAR_JS = """async () => {
    const { Writer } = await import("./models/har/har.js");
    const { NetworkLog } = await import("./models/logs/logs.js");
    const { Progress } = await import("./core/common/common.js");
    let har = "";
    const file = { write: async (text) => { har += text; }, close: async () => {} };
    await Writer.Writer.write(file, NetworkLog.NetworkLog.instance().requests(), {}, new Progress.Progress());
    return har;
}"""


def is_complete_har(har, origin):
    return {document.url for document in em.documents(har) if not document.problem} >= {origin + path for path in PATHS}


def export_chromium_har(origin):
    """Load `origin` with Chromium's DevTools attached, and return what "Export HAR" writes."""
    port = find_free_port()
    address = f"127.0.0.1:{port}"
    with launch_chromium(f"--remote-debugging-port={port}", f"--remote-allow-origins=http://{address}") as browser:
        tab, devtools = browser.new_page(), browser.new_page()
        target_id = tab.context.new_cdp_session(tab).send("Target.getTargetInfo")["targetInfo"]["targetId"]
        devtools.goto(
            f"http://{address}/devtools/devtools_app.html?ws={address}/devtools/page/{target_id}&panel=network"
        )
        devtools.get_by_text("Disable cache").first.wait_for(timeout=TIMEOUT_SECONDS * 1000)
        for _ in range(5):  # Retry, since no event signals that DevTools has started recording.
            tab.goto(origin, wait_until="networkidle", timeout=TIMEOUT_SECONDS * 1000)
            if is_complete_har(har := devtools.evaluate(EXPORT_HAR_JS).encode(), origin):
                break
        return har


def test_chromium_har_report_matches_served_bytes_or_states_information_loss(origin):
    # The `browser` fixture may be running Playwright in this thread, and a thread can run only one instance.
    with ThreadPoolExecutor() as executor:
        reports = build_reports_by_path(executor.submit(export_chromium_har, origin).result(), origin)
    for path in [path for path in PATHS if path.startswith(("undeclared-legacy", "wrong-utf-8", "wrong-japanese"))]:
        assert_reports_information_loss(reports.pop(path), path)
    assert_reports_match_served_bytes(reports, origin)


def export_firefox_har(origin, directory):
    """Load `origin` in Firefox, and return the HAR that its DevTools export automatically after the load."""
    preferences = {
        "devtools.toolbox.selectedTool": "netmonitor",
        "devtools.netmonitor.har.enableAutoExportToFile": True,
        "devtools.netmonitor.har.defaultLogDir": str(directory),
    }
    launcher = directory / "launch"
    launcher.write_text(f'#!/bin/sh\nexec "{find_firefox_path()}" "$@" --devtools\n')
    launcher.chmod(0o755)
    deadline = time.monotonic() + 2 * TIMEOUT_SECONDS
    with launch_firefox(launcher, directory, preferences) as driver:
        tab = driver.send_command("browsingContext.getTree")["contexts"][0]["context"]
        # Retry, since no event signals that DevTools has started recording.
        while time.monotonic() < deadline:
            driver.send_command("browsingContext.navigate", context=tab, url=origin, wait="complete")
            for _ in range(20):
                time.sleep(0.5)
                for har in (path.read_bytes() for path in directory.glob("*.har")):
                    if is_complete_har(har, origin):
                        return har
    pytest.fail(f"Firefox wrote no complete HAR to {directory} within {2 * TIMEOUT_SECONDS} s.")


def test_firefox_har_report_matches_served_bytes(origin, tmp_path):
    reports = build_reports_by_path(export_firefox_har(origin, tmp_path), origin)
    assert_reports_information_loss(reports.pop("wrong-japanese-header"), "wrong-japanese-header")
    # For this page, Firefox records the same text as for a correctly declared one.
    assert "cannot be known" in reports.pop("wrong-western-meta?gzip").headline
    assert_reports_match_served_bytes(reports, origin)


@pytest.mark.parametrize("name", ALL_PAGES)
def test_chromium_mhtml_report_has_browser_encoding_and_omits_meta_tag_advice(new_page, origin, name):
    tab = new_page()
    session = tab.context.new_cdp_session(tab)
    data, content_type = ALL_PAGES[name]
    tab.goto(origin + name)
    snapshot = session.send("Page.captureSnapshot")["data"].encode()
    report, original_report = em.analyze(snapshot), em.analyze(data, content_type=content_type)
    has_mojibake = not any(text[:9] in tab.inner_text("body") for text in (RUSSIAN_TEXT, JAPANESE_TEXT, FRENCH_TEXT))
    assert report.verdict.encoding == tab.evaluate("document.characterSet")
    assert (report.findings[0].severity == "error") == (has_mojibake or name == "stored-mojibake")
    assert "has lost why" in report.headline
    assert not any("meta tag" in text for text in (report.headline, *(finding.fix for finding in report.findings)))
    if name not in ("wrong-utf-8-header", "wrong-japanese-header"):  # Their decoding is lossy.
        expected_repair = em.repair(data, original_report.context.content_type)
        assert get_paragraph_text(em.repair(snapshot)) == get_paragraph_text(expected_repair)


def get_paragraph_text(repair):
    return repair.data.decode().partition("<p>")[2].partition("</p>")[0]
