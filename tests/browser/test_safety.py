"""A user's page cannot run scripts or make requests in the web app."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    download_file,
    drag_from_disk,
    drop_file,
    go_to_section,
    start_drop,
    visit_every_view,
    wait_for_result,
    wait_for_state,
)
from tests.browser.static_server import serve_directory

ACTIVE_PAGE = """<!doctype html><html manifest="{0}/manifest"><head>
<meta charset="<img src={0}/label onerror=console.log('RAN')>">
<meta http-equiv="refresh" content="0; url={0}/refresh"><base href="{0}/base/">
<link rel="preconnect" href="{0}"><link rel="dns-prefetch" href="{0}"><link rel="prefetch" href="{0}/prefetch">
<link rel="stylesheet" href="{0}/sheet"><link rel="icon" href="{0}/icon">
<title>é </script><img src={0}/title onerror=console.log('RAN')></title>
<style>@import "{0}/import"; @font-face {{ font-family: f; src: url({0}/font) }}
body {{ font-family: f; background: url({0}/background) }} p {{ background: \\75rl(own-origin) }}</style>
<script src="{0}/script"></script><script>console.log("RAN"); fetch("{0}/fetch")</script></head>
<body onload="console.log('RAN')" background="{0}/body">
<a id="link" href="{0}/link" ping="{0}/ping" target="_top" onclick="console.log('RAN')">é link</a>
<a id="script-link" href="javascript:console.log('RAN')">é script link</a>
<form action="{0}/form"><button id="submit" formaction="{0}/button">é send</button>
<input autofocus onfocus="console.log('RAN')"><input type="image" src="{0}/input"></form>
<p style="background: url('{0}/inline')">é <img src="{0}/image" srcset="{0}/srcset 2x" onerror="console.log('RAN')">
<img src="relative.png"><video src="{0}/video" poster="{0}/poster" autoplay></video>
<iframe src="{0}/frame" srcdoc="<script>console.log('RAN')</script>"></iframe>
<object data="{0}/object"></object><embed src="{0}/embed">
<svg onload="console.log('RAN')"><image href="{0}/svg"/><use href="{0}/use#a"/>
<a href="{0}/svg-link"><text id="svg-link" y="20">é svg link</text></a><script>console.log("RAN")</script></svg>
<noscript><meta http-equiv="refresh" content="0; url={0}/noscript"></noscript>
<math><mtext><table><mglyph><style><!--</style><img title="--><link rel=preconnect href={0}>">
"""


@pytest.fixture
def external_server(tmp_path):
    with serve_directory(tmp_path) as static_server:
        yield static_server


def test_active_page_runs_scripts_when_opened_directly(new_page, external_server, tmp_path):
    """Confirm the positive control: otherwise the next test could pass because ACTIVE_PAGE is inert."""
    (tmp_path / "active.html").write_text(ACTIVE_PAGE.format(external_server.origin), "utf-8")
    page = new_page()
    with page.expect_console_message(lambda message: message.text == "RAN"):
        page.goto(f"{external_server.origin}/active.html", wait_until="commit")
    assert "/script" in external_server.requested_paths


def test_active_page_runs_no_script_and_makes_no_request_in_any_view(new_page, server, external_server):
    data = ACTIVE_PAGE.format(external_server.origin).encode()
    name = "<img src=name onerror=console.log('RAN')>.html"
    page = new_page()
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.context.on("request", lambda request: requests.append(request.url))
    page.goto(server.url)
    wait_for_state(page, "ready")

    start_drop(page, {name: data, "other.html": data})
    wait_for_result(page)
    page.get_by_role("button", name=name).click()
    wait_for_result(page)
    expect(page.locator("#document-name")).to_have_text(name)
    visit_every_view(page)
    go_to_section(page, "Preview")
    for pane in (1, 2):
        frame = page.frame_locator(f".pane:nth-child({pane}) iframe")
        for target in ("#link", "#script-link", "#submit", "#svg-link"):
            frame.locator(target).dispatch_event("click")
        expect(frame.locator("#link")).to_be_visible()
    download_file(page, "Download as UTF-8")
    page.click("#copy-markdown")
    page.click("#copy-link")
    expect(page.locator("#links input").first).to_be_visible()
    page.wait_for_timeout(500)

    assert (external_server.connection_count, external_server.requested_paths) == (0, [])
    assert [text for text in messages if "RAN" in text or "Content Security Policy" in text] == []
    app_url_prefixes = tuple(server.url + prefix for prefix in ("app-", "pyodide-"))
    assert [url for url in requests if not url.startswith((*app_url_prefixes, "data:,"))] == [server.url]
    assert (page.url, len(page.context.pages)) == (server.url, 1)
    assert page.eval_on_selector_all("iframe", "(frames) => frames.map((f) => f.getAttribute('sandbox'))") == ["", ""]


@pytest.mark.parametrize("driver_name", ["firefox", "webkit"])
def test_preview_is_inert_in_other_browsers(request, driver_name, server, external_server, tmp_path):
    driver = request.getfixturevalue(driver_name)
    # A script reports by a message and by a request, since a sandbox may block either.
    report_js = f"top.postMessage(`RAN`,`*`),fetch(`{external_server.origin}/ran`)"
    markup = re.sub(r"""console\.log\(['"]RAN['"]\)""", report_js, ACTIVE_PAGE.format(external_server.origin))
    (tmp_path / "active.html").write_text(markup, "utf-8")
    driver.goto(server.url)
    driver.evaluate("void addEventListener('message', ({ data }) => { window.lastMessage = data })")
    driver.choose_file("input[type=file]", tmp_path / "active.html")
    driver.wait_until("document.body.dataset.state === 'done'")
    driver.click("[data-jump=preview-section]")
    driver.wait_until("document.querySelectorAll('#preview iframe[sandbox=\"\"]').length === 2")
    assert "é link" in driver.evaluate("document.querySelector('.pane:last-child iframe').srcdoc")
    driver.click(".pane:last-child .frame")
    time.sleep(0.5)
    assert (external_server.connection_count, driver.evaluate("window.lastMessage")) == (0, None)
    assert driver.evaluate("location.href") == server.url

    # Without the sanitizer, the frame's sandbox and policy must still stop scripts and requests.
    driver.evaluate(
        f"""void document.querySelectorAll('#preview iframe').forEach((frame) => {{
            frame.onload = () => {{ window.isFrameLoaded = true }};
            frame.srcdoc = frame.srcdoc.match(/<meta[^>]*>/)[0] + {json.dumps(markup)};
        }})"""
    )
    driver.wait_until("window.isFrameLoaded")
    time.sleep(0.5)
    assert external_server.requested_paths == []
    assert driver.evaluate("window.lastMessage") is None

    # The positive control: opened directly, the same page runs its scripts.
    (tmp_path / "direct.html").write_text(markup.replace("refresh", "ignored"), "utf-8")
    driver.goto(f"{external_server.origin}/direct.html")
    driver.wait_until("performance.getEntriesByType('resource').length > 0")
    assert "/ran" in external_server.requested_paths


def test_content_security_policy_blocks_inline_scripts_and_other_origins(new_page, server, external_server):
    page = new_page()
    page.goto(server.url)
    drop_file(page, b"<p>a")
    violated_directives = page.evaluate(
        """async (origin) => {
            const directives = new Set();
            addEventListener("securitypolicyviolation", (event) => directives.add(event.effectiveDirective));
            document.head.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
            await new Promise((resolve) => Object.assign(new Image(), { src: `${origin}/image`, onerror: resolve }));
            await fetch(`${origin}/fetch`).catch(() => {});
            await new Promise((resolve) => setTimeout(resolve, 200));
            return [...directives].sort();
        }""",
        external_server.origin,
    )
    assert (violated_directives, external_server.requested_paths) == (["connect-src", "img-src", "script-src-elem"], [])


@pytest.mark.parametrize("target", ["h1", "#garbled", "#paste-text", "#paste-title"])
def test_file_dropped_on_field_or_dialog_is_analyzed_without_navigation(page, tmp_path, target):
    if target.startswith("#paste"):
        page.get_by_role("button", name="Paste bytes").click()
    box, original_url = page.locator(target).first.bounding_box(), page.url
    (tmp_path / "kyoto.html").write_bytes(KYOTO_SHIFT_JIS)
    drag_from_disk(page, tmp_path / "kyoto.html", x=box["x"] + 9, y=box["y"] + 9)
    expect(page.locator("[data-verdict=Shift_JIS]")).to_be_visible()
    assert (page.url, len(page.context.pages)) == (original_url, 1)


def test_dropped_file_url_is_default_prevented_outside_text_fields(page):
    is_default_allowed_js = """(target) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.setData("text/uri-list", "file:///page.html");
        const drag = (type) => new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true });
        return ["dragover", "drop"].map((type) => target.dispatchEvent(drag(type)));
    }"""
    assert page.eval_on_selector("h1", is_default_allowed_js) == [False, False]
    assert page.eval_on_selector("#garbled", is_default_allowed_js) == [True, True]
