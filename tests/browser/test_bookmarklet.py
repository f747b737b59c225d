"""The bookmarklet, in Chromium and Firefox."""

from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from encodingmatrix.links import open_link
from tests.browser.actions import KYOTO_SHIFT_JIS, create_share_link, download_file, get_verdict, wait_for_result
from tests.browser.live_site import CONTENT_TYPE, PRIVATE_BODY, serve_live_site
from tests.browser.static_server import serve_directory


@pytest.fixture
def live_site():
    with serve_live_site() as site:
        yield site


def extract_script(bookmarklet_url):
    assert bookmarklet_url.startswith("javascript:")
    return unquote(bookmarklet_url.removeprefix("javascript:"))


@pytest.fixture
def site_page(page):
    """Generate a second tab in the web app's browser context, and close every tab that the test opens."""
    yield page.context.new_page()
    for other_page in page.context.pages:
        if other_page is not page:
            other_page.close()


def run_bookmarklet(page, site_page):
    """Run the bookmarklet of the web app in `page` on `site_page`. Like a bookmark, this is exempt from script-src."""
    script = extract_script(page.get_attribute("a#bookmarklet", "href"))
    site_page.context.new_cdp_session(site_page).send("Runtime.evaluate", {"expression": script, "userGesture": True})


def open_app_with_bookmarklet(page, site_page, expected_state="done"):
    with page.context.expect_page() as page_info:
        run_bookmarklet(page, site_page)
    wait_for_result(page_info.value, expected_state)
    assert page_info.value.url == page.url
    return page_info.value


def test_bookmarklet_opens_page_behind_cookie_with_its_header_and_nothing_else(page, site_page, live_site):
    site_page.goto(f"{live_site.origin}/login")
    site_page.goto(f"{live_site.origin}/private?id=1#top")
    requests = []

    def record_request(request):
        requests.append(request)

    page.context.on("request", record_request)
    app_page = open_app_with_bookmarklet(page, site_page)
    page.context.remove_listener("request", record_request)

    url = f"{live_site.origin}/private?id=1"
    assert [request.url for request in requests if not request.url.startswith(page.url)] == [url]
    assert app_page.evaluate("[document.referrer, window.opener]") == ["", None]
    assert "body=" not in app_page.evaluate("performance.getEntriesByType('navigation')[0].name")
    assert (get_verdict(app_page), app_page.get_attribute("[data-actual]", "data-actual")) == (
        "windows-1252",
        "Shift_JIS",
    )
    assert download_file(app_page, "Download as UTF-8")[0] == "private_id=1.utf-8.html"
    document = open_link(create_share_link(app_page)).document
    assert (document.data, document.content_type, document.url) == (PRIVATE_BODY, CONTENT_TYPE, url)
    assert "secret" not in repr(document)


@pytest.mark.parametrize("path", ["/strict-scripts", "/isolated"])
def test_bookmarklet_works_under_script_and_opener_policies(page, site_page, live_site, path):
    site_page.goto(live_site.origin + path)
    app_page = open_app_with_bookmarklet(page, site_page)
    expect(app_page.locator("#document-facts")).to_contain_text(f"{len(KYOTO_SHIFT_JIS)} bytes")
    expect(app_page.get_by_label("Content-Type header")).to_have_value(CONTENT_TYPE)


@pytest.mark.parametrize(("path", "cause"), [("/no-connections", "security policy"), ("/isolated-large", "too large")])
def test_failed_bookmarklet_gives_cause_and_curl_command(page, site_page, live_site, path, cause):
    site_page.goto(live_site.origin + path)
    app_page = open_app_with_bookmarklet(page, site_page, expected_state="error")
    expect(app_page.locator("#problem")).to_contain_text(cause)
    expect(app_page.locator("#problem code")).to_have_text(f"curl -i {live_site.origin}{path} -L -o page.http")


def test_bookmarklet_without_popups_gives_curl_command_in_page(page, site_page, live_site):
    site_page.goto(f"{live_site.origin}/no-popups")
    run_bookmarklet(page, site_page)
    expect(site_page.get_by_role("dialog")).to_contain_text(f"curl -i '{live_site.origin}/no-popups'")


def test_bookmarklet_does_not_follow_redirect_to_other_origin(page, site_page, live_site, tmp_path):
    site_page.goto(live_site.origin)
    with serve_directory(tmp_path) as other_server:
        live_site.redirect_url = other_server.url
        open_app_with_bookmarklet(page, site_page, expected_state="error")
        assert other_server.requested_paths == []


def test_bookmarklet_url_runs_without_replacing_page(page, site_page, live_site):
    site_page.goto(live_site.origin)
    add_link_js = "(href) => document.body.append(Object.assign(document.createElement('a'), { href, text: 'Run' }))"
    site_page.evaluate(add_link_js, page.get_attribute("a#bookmarklet", "href"))
    with page.context.expect_page() as page_info:
        site_page.get_by_role("link", name="Run").click()
    expect(page_info.value.locator("#document-name")).to_have_text(f"{live_site.origin}/")
    expect(site_page.get_by_role("link", name="Run")).to_be_visible()


def test_clicking_bookmarklet_link_explains_installation(page):
    page.click("a#bookmarklet")
    expect(page.locator("#toast")).to_contain_text("bookmarks bar")


def test_bookmarklet_works_in_firefox(firefox, server, live_site):
    def run_on_path(path, selector):
        """Return the state of the tab that the bookmarklet opens on `path`, and the text of `selector` in it."""
        firefox.goto(live_site.origin + path)
        with firefox.switch_to_tab_opened_by(script):
            state = firefox.wait_until("document.body?.dataset.state?.match(/done|error/)?.[0]")
            assert firefox.evaluate("location.href + document.referrer") == server.url
            return state, firefox.evaluate(f"document.querySelector({selector!r}).innerText")

    firefox.goto(server.url)
    script = extract_script(firefox.wait_until("document.querySelector('a#bookmarklet').href"))
    firefox.goto(f"{live_site.origin}/login")
    for path, body in ("/private", PRIVATE_BODY), ("/strict-scripts", KYOTO_SHIFT_JIS), ("/isolated", KYOTO_SHIFT_JIS):
        state, text = run_on_path(path, "#report")
        assert state == "done"
        assert f"{len(body)} bytes" in text
        assert "windows-1252 because of the header, but the bytes are really Shift_JIS" in text
    state, text = run_on_path("/no-connections", "#problem")
    assert (state, f"curl -i {live_site.origin}/no-connections" in text) == ("error", True)
