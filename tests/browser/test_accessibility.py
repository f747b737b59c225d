"""Run axe-core on every state of the web app, in light and dark mode, at desktop and phone widths."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    drop_file,
    fill_field,
    open_sample,
    start_drop,
    visit_every_view,
    wait_for_result,
)
from tools.site.paths import NODE_MODULES

# Frames are excluded: they contain the user's pages, and their sandbox blocks axe's script.
RUN_AXE_JS = """async () => (await axe.run({ iframes: false, resultTypes: ["violations"] })).violations
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`))"""


def assert_accessible(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate((NODE_MODULES / "axe-core" / "axe.min.js").read_text("utf-8"))
    assert page.evaluate(RUN_AXE_JS) == []
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


@pytest.mark.parametrize(("color_scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_state_is_accessible(page, color_scheme, width):
    page.emulate_media(color_scheme=color_scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.get_by_label("Paste garbled text").fill("‹ž“s " + "a" * 200)
    expect(page.locator("#ungarbled h3")).to_be_visible()
    page.get_by_label("Paste garbled text").fill("‹ž“s")
    expect(page.locator("#right-text")).to_have_text("京都")
    assert_accessible(page)
    page.get_by_role("button", name="Paste").click()
    assert_accessible(page)
    page.keyboard.press("Escape")
    drop_file(page, b"", expected_state="error")
    assert_accessible(page)
    start_drop(page, {"kyoto.html": KYOTO_SHIFT_JIS, "empty.html": b"", "a-long-name-" * 12: b"<meta charset=utf-8>"})
    wait_for_result(page)
    assert_accessible(page)
    drop_file(page, b"<meta charset=utf-8><title>Fine</title>")
    assert_accessible(page)
    drop_file(page, KYOTO_SHIFT_JIS)
    fill_field(page, "URL or top-level domain", "http://[", expected_state="error")
    assert_accessible(page)
    for sample_name in ("wrong-meta", "hidden-markup"):
        open_sample(page, sample_name)
        visit_every_view(page)
        page.locator(".step .place").first.click()
        assert_accessible(page)
    page.click("#copy-link")
    expect(page.locator("#links input").first).to_be_visible()
    assert_accessible(page)


def test_loading_and_working_states_are_accessible(new_page, server):
    page = new_page()
    page.context.route("**/pyodide.asm.wasm", lambda _: None)
    page.goto(server.url)
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert_accessible(page)
    start_drop(page, {"kyoto.html": KYOTO_SHIFT_JIS})
    assert_accessible(page)
    page.context.unroute_all(behavior="ignoreErrors")
