"""The preview displays text that the page's markup would hide, and its frames never receive a drop."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import KYOTO_SHIFT_JIS, drag_from_disk, drop_file, go_to_section

SAMPLE_TEXT = "Très bien, déjà vu"
HTML_PREFIX = '<!doctype html><meta charset="utf-8">'
XHTML_PREFIX = '<?xml version="1.0" encoding="utf-8"?><html xmlns="http://www.w3.org/1999/xhtml">'
FEED_TEMPLATE = '<?xml version="1.0" encoding="utf-8"?><rss><channel><item>{}</item></channel></rss>'
HIDDEN_TEXT_PAGES = {
    "frameset": f"{HTML_PREFIX}<title>{SAMPLE_TEXT}</title><frameset><frame src=a.html></frameset>",
    "noframes": f"{HTML_PREFIX}<frameset><frame src=a.html><noframes><p>{SAMPLE_TEXT}</noframes></frameset>",
    "noscript": f"{HTML_PREFIX}<div id=app></div><noscript><p>{SAMPLE_TEXT}</noscript>",
    "display": f"{HTML_PREFIX}<style>body{{display:none !important}}</style><p>{SAMPLE_TEXT}",
    "attribute": (
        f"{HTML_PREFIX}<body hidden><div style='visibility:hidden;opacity:0;max-height:0;overflow:hidden'>{SAMPLE_TEXT}"
    ),
    "overlay": f"{HTML_PREFIX}<div style='position:fixed;inset:0;background:#fff;z-index:9'></div><p>{SAMPLE_TEXT}",
    "tall hero": f"{HTML_PREFIX}<div style='height:300vh;padding-top:90vh'></div><p>{SAMPLE_TEXT}",
    "background image": f"{HTML_PREFIX}<style>body{{color:#fff;background:url(night.jpg)}}</style><p>{SAMPLE_TEXT}",
    "background attribute": f"{HTML_PREFIX}<body background=night.jpg text=white><font color=white>{SAMPLE_TEXT}",
    "linked style sheet": f"{HTML_PREFIX}<link rel=stylesheet href=dark.css><p style='color:#fff'>{SAMPLE_TEXT}",
    "image": f"{HTML_PREFIX}<img src=night.jpg><h1 style='position:absolute;top:0;color:#fff'>{SAMPLE_TEXT}</h1>",
    "empty script": f'{XHTML_PREFIX}<head><script src="a.js"/><title/></head><body><p>{SAMPLE_TEXT}</p></body></html>',
    "feed title": FEED_TEMPLATE.format(f"<title>{SAMPLE_TEXT}</title>"),
    "feed cdata": FEED_TEMPLATE.format(f"<description><![CDATA[<p>{SAMPLE_TEXT}</p>]]></description>"),
    "long script": f"{HTML_PREFIX}<script>{'go();' * 120_000}</script><p>{SAMPLE_TEXT}",
    "long style": f"{HTML_PREFIX}<style>{'a{b:c}' * 60_000}</style><p>{SAMPLE_TEXT}",
}
# True if the element's text is dark, visible without scrolling, and not covered by another element.
IS_LEGIBLE_JS = """(element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const { left, top, height } = range.getClientRects()[0];
    const [red, green, blue] = getComputedStyle(element).color.match(/\\d+/g).map(Number);
    return element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && red + green + blue < 300
        && top < 300 && document.elementFromPoint(left + 2, top + height / 2) === element;
}"""


def open_preview(page, data, name="page.html", pane="last"):
    drop_file(page, data, name)
    go_to_section(page, "Preview")
    return page.frame_locator(f".pane:{pane}-child iframe")


@pytest.mark.parametrize("case_name", HIDDEN_TEXT_PAGES)
def test_preview_reveals_hidden_text(page, case_name):
    name = "page.xml" if case_name.startswith("feed") else "page.html"
    assert (
        open_preview(page, HIDDEN_TEXT_PAGES[case_name].encode(), name).get_by_text(SAMPLE_TEXT).evaluate(IS_LEGIBLE_JS)
    )


def test_preview_explains_page_without_text(page):
    open_preview(page, f"{HTML_PREFIX}<div id=app></div><script>write('é')</script>".encode())
    expect(page.locator(".pane").last).to_contain_text("a script may write it")


def test_preview_keeps_colors_of_self_contained_page(page):
    frame = open_preview(page, f"{HTML_PREFIX}<body style='background:#000;color:#ff0'><p>{SAMPLE_TEXT}".encode())
    expect(frame.get_by_text(SAMPLE_TEXT)).to_have_css("color", "rgb(255, 255, 0)")


def test_plain_text_preview_keeps_newlines_and_angle_brackets(page):
    text = "Déjà vu: if a <b then\n  write <i>&amp;"
    expect(open_preview(page, text.encode(), "notes.txt").locator("pre")).to_have_js_property("textContent", text)


def test_visual_hebrew_preview_renders_left_to_right(page):
    visual_order_text = "שלום לכולם, ברוכים הבאים לאתר שלנו"[::-1]
    frame = open_preview(page, f"<meta charset=iso-8859-8><p>{visual_order_text}".encode("iso8859-8"), pane="first")
    get_character_positions_js = """(element) => [0, 1].map((index) => {
        const range = document.createRange();
        range.setStart(element.firstChild, index);
        range.setEnd(element.firstChild, index + 1);
        return range.getBoundingClientRect().left;
    })"""
    first_x, second_x = frame.locator("p").evaluate(get_character_positions_js)
    assert first_x < second_x


def test_preview_scrolls_by_wheel_and_keyboard_after_resize(page):
    frame = open_preview(page, f"{HTML_PREFIX}{f'<p>{SAMPLE_TEXT * 9}' * 60}<p>The end".encode(), pane="first")
    expect(frame.get_by_text("The end")).to_be_attached()
    pane = page.locator(".frame").first
    pane.hover()
    page.mouse.wheel(0, 200)
    expect(pane).not_to_have_js_property("scrollTop", 0)

    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("() => document.querySelector('.frame iframe').offsetWidth < 390")
    page.locator(".pane select").nth(1).focus()
    page.keyboard.press("Tab")
    expect(pane).to_be_focused()
    pane.scroll_into_view_if_needed()
    page.keyboard.press("End")
    expect(frame.get_by_text("The end")).to_be_in_viewport()


def test_previews_scroll_together(page):
    open_preview(page, f"<meta charset=koi8-r>{f'<p>{SAMPLE_TEXT * 9}' * 60}<p>The end".encode())
    expect(page.locator("#preview iframe")).to_have_count(2)
    first_pane, last_pane = page.locator(".frame").all()
    first_pane.press("End")
    expect(page.frame_locator(".pane:last-child iframe").get_by_text("The end")).to_be_in_viewport()
    last_pane.press("Home")
    expect(first_pane).to_have_js_property("scrollTop", 0)


def test_file_dropped_on_hovered_frame_is_analyzed_without_navigation(page, tmp_path):
    expect(open_preview(page, f"{HTML_PREFIX}<p>{SAMPLE_TEXT}".encode()).get_by_text(SAMPLE_TEXT)).to_be_visible()
    box, original_url = page.locator(".frame").last.bounding_box(), page.url
    x, y = box["x"] + 40, box["y"] + 25
    page.mouse.move(x, y)
    (tmp_path / "kyoto.html").write_bytes(KYOTO_SHIFT_JIS)
    drag_from_disk(page, tmp_path / "kyoto.html", x=x, y=y)
    expect(page.locator("[data-verdict=Shift_JIS]")).to_be_visible()
    assert (page.url, len(page.context.pages)) == (original_url, 1)
