"""The two excerpts under the headline differ, and the Markdown export agrees with the rendered report."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import click_copy_button, drop_file, wait_for_result

GERMAN_PARAGRAPHS = "".join(
    f"<p>Die Straße Nummer {number} ist für größere Fahrzeuge gesperrt.</p>" for number in range(300)
)
PAGES = {
    "difference at end": (
        f"<meta charset=iso-8859-15>{GERMAN_PARAGRAPHS}<p>K&auml;se: „frisch“ für 5 €</p>".encode("cp1252"),
        "Käse: „frisch“",
    ),
    "only in an attribute": (
        f'<meta charset=iso-8859-15>{GERMAN_PARAGRAPHS}<img alt="„Käse“ – für 5 €">'.encode("cp1252"),
        "„Käse“",
    ),
    "end of long line": (
        f"<meta charset=iso-8859-15><p>{'Die Straße ist für Lastwagen gesperrt, ' * 300}sagt er: „nein“".encode(
            "cp1252"
        ),
        "„nein“",
    ),
    "references": (
        "<meta charset=koi8-r><p>Déjà vu &#8212; Tom &amp; Jerry&nbsp;II, très réussi".encode(),
        "Déjà vu — Tom & Jerry\xa0II",
    ),
    "mojibake in references": (
        b"<meta charset=utf-8><p>Le caf&Atilde;&copy; est ferm&Atilde;&copy; depuis hier.",
        "café",
    ),
}


def copy_markdown(page):
    return click_copy_button(page.locator("#copy-markdown"))


@pytest.mark.parametrize("case_name", PAGES)
def test_excerpts_show_differing_text(page, case_name):
    data, expected_text = PAGES[case_name]
    drop_file(page, data)
    expect(page.locator(".headline h2")).to_have_text("Visitors see garbled text")
    browser_text, correct_text = page.locator(".side .sample").all_text_contents()
    assert expected_text in correct_text
    assert browser_text[:30] != correct_text[:30]
    assert "&" not in (browser_text + correct_text).replace("Tom & ", "")


def test_markdown_distinguishes_policy_result_from_browser_result(page):
    drop_file(page, "<script>'<meta charset=gbk>'</script><meta charset=utf-8><p>déjà".encode())
    page.get_by_label("Policy").select_option("locale")
    wait_for_result(page)
    text = copy_markdown(page)
    assert "- Browsers use: UTF-8\n- The policy “The standard alone” picks: GBK" in text


def test_markdown_includes_structure_difference(page):
    drop_file(page, b"<meta charset=iso-2022-jp><p><\x1b(Bimg id=hidden>")
    section = copy_markdown(page).partition("### Where a filter and a browser differ")[2].partition("###")[0]
    assert "ISO-2022-JP, at byte" in section
    assert "Only it sees ` <img> `" in section
