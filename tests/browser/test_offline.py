"""The service worker: the web app works offline, and files from two releases are never mixed."""

import base64
import gzip
import hashlib
import shutil

from playwright.sync_api import expect

from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    download_file,
    drop_file,
    get_verdict,
    open_sample,
    visit_every_view,
    wait_for_result,
)
from tests.browser.static_server import SUB_PATH, serve_directory
from tests.browser.test_inputs import build_warc

LIST_LOADED_RELEASES_JS = """() => [
    ...new Set(performance.getEntriesByType("resource").flatMap(({ name }) => name.match(/app-\\w+/) ?? [])),
]"""
CHECK_FOR_UPDATE_JS = """async () => {
    const registration = await (await navigator.serviceWorker.ready).update();
    const worker = registration.installing;
    await new Promise((resolve) => worker.addEventListener("statechange", resolve));
    return worker.state;
}"""


def install_service_worker(new_page, server):
    page = new_page(service_workers="allow")
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS)
    expect(page.locator("#offline-ready")).to_be_visible()
    page.wait_for_function("() => navigator.serviceWorker.controller?.state === 'activated'")
    return page


def test_web_app_works_offline_after_first_visit(new_page, server):
    page = install_service_worker(new_page, server)
    server.is_down = True
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    drop_file(page, build_warc("big5"), "crawl.warc.gz")
    assert get_verdict(page) == "Big5"

    page.goto(f"{server.url}?from=a-bookmark")
    open_sample(page, "encoded-twice")
    visit_every_view(page)
    assert "Grüße aus München" in download_file(page, "Download as UTF-8")[1].decode()


def test_first_report_downloads_at_most_6_mb(new_page, server, site_directory):
    page = new_page()
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS)
    eager_paths = (path for path in server.requested_paths if "lol-html" not in path and "/detectors/" not in path)
    fetched_files = {site_directory.parent / path[1:] for path in eager_paths if not path.endswith("/")}
    assert (
        sum(len(gzip.compress(path.read_bytes(), 6)) for path in {*fetched_files, site_directory / "index.html"})
        <= 6_000_000
    )


def publish_new_release(directory):
    """Simulate a rebuild in `directory`: rename the app directory, and update the service worker's hashes.

    Return the old app directory's name and the new index.html, which the caller writes.
    """

    def compute_integrity(data):
        return base64.b64encode(hashlib.sha256(data).digest())

    old_directory = next(directory.glob("app-*"))
    old_directory.rename(directory / "app-new")
    old_index, service_worker = (directory / "index.html").read_bytes(), (directory / "sw.js").read_bytes()
    new_index = old_index.replace(old_directory.name.encode(), b"app-new")
    service_worker = service_worker.replace(old_directory.name.encode(), b"app-new").replace(
        b'"release-', b'"release-new'
    )
    (directory / "sw.js").write_bytes(
        service_worker.replace(compute_integrity(old_index), compute_integrity(new_index))
    )
    return old_directory.name, new_index


def test_update_is_atomic_and_applies_after_reload(new_page, site_directory, tmp_path):
    directory = shutil.copytree(site_directory, tmp_path / SUB_PATH)
    with serve_directory(tmp_path) as server:
        page = install_service_worker(new_page, server)
        page.evaluate("caches.open('a sibling project').then(() => {})")
        old_release, new_index = publish_new_release(directory)
        # Simulate an intermediate cache that still serves the old index.html.
        assert page.evaluate(CHECK_FOR_UPDATE_JS) == "redundant"
        (directory / "index.html").write_bytes(new_index)
        assert page.evaluate(CHECK_FOR_UPDATE_JS) == "installed"

        page.reload()
        drop_file(page, KYOTO_SHIFT_JIS)
        assert page.evaluate(LIST_LOADED_RELEASES_JS) == [old_release]
        old_tab = page.context.new_page()
        old_tab.goto(server.url)
        drop_file(old_tab, KYOTO_SHIFT_JIS)
        expect(old_tab.locator("[data-witness]")).to_be_attached()
        with page.expect_event("load"):
            page.locator("#update").get_by_role("button", name="Reload").click()
        drop_file(page, KYOTO_SHIFT_JIS)
        assert page.evaluate(LIST_LOADED_RELEASES_JS) == ["app-new"]
        assert "a sibling project" in page.evaluate("caches.keys()")
        drop_file(old_tab, build_warc("big5"), "crawl.warc.gz")
        wait_for_result(old_tab)
        assert get_verdict(old_tab) == "Big5"
