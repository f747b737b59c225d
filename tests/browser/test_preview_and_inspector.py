"""The preview and the byte inspector."""

from playwright.sync_api import expect

from tests.browser.actions import KYOTO_SHIFT_JIS, drag_from_disk, drop_file, get_matrix_row, go_to_section, open_sample


def get_selected_bytes(page):
    return page.locator(".bytes .selected")


def test_preview_renders_two_encodings_side_by_side(page):
    open_sample(page, "header-against-meta")
    go_to_section(page, "Preview")
    left_heading, right_heading = (
        page.frame_locator(f".pane:nth-child({position}) iframe").locator("h1") for position in (1, 2)
    )
    expect(left_heading).to_have_text("CafÃ© de la ThÃ©iÃ¨re")
    expect(right_heading).to_have_text("Café de la Théière")
    page.locator(".pane select:visible").first.select_option("windows-1251")
    expect(left_heading).to_have_text("CafГ© de la ThГ©iГЁre")
    page.get_by_label("Two side by side").uncheck()
    expect(page.locator("#preview iframe:visible")).to_have_count(1)
    page.get_by_label("Two side by side").check()


def test_file_dropped_on_preview_is_analyzed(page, tmp_path):
    open_sample(page, "header-against-meta")
    go_to_section(page, "Preview")
    expect(page.frame_locator(".pane:first-child iframe").locator("h1")).to_be_visible()
    frame_box = page.locator("#preview iframe").first.bounding_box()
    (tmp_path / "kyoto.html").write_bytes(KYOTO_SHIFT_JIS)
    drag_from_disk(page, tmp_path / "kyoto.html", x=frame_box["x"] + 50, y=frame_box["y"] + 50)
    expect(page.locator("[data-verdict=Shift_JIS]")).to_be_visible()


def test_matrix_cell_sniffing_step_and_finding_select_their_bytes(page):
    drop_file(page, b"<meta charset=utf-8>" + KYOTO_SHIFT_JIS)
    get_matrix_row(page, "Shift_JIS").locator("td.cell button").first.click()
    expect(get_selected_bytes(page)).to_have_text("京都の天気".encode("shift_jis").hex(" ").upper().split())
    expect(page.locator(".glyphs .selected").first).to_have_text("京")
    expect(page.locator("#hex")).to_be_in_viewport()
    page.locator(".step.won .place").click()
    expect(get_selected_bytes(page)).to_have_text(b"<meta charset=utf-8>".hex(" ").upper().split())
    span_link = page.locator(".finding .place").first
    start, end = map(int, span_link.get_attribute("data-span").split())
    page.locator(".bytes span").last.click()
    span_link.click()
    expect(get_selected_bytes(page)).to_have_count(end - start)
    expect(get_selected_bytes(page).first).to_have_attribute("data-offset", str(start))


def test_inspector_cycles_through_undecodable_bytes_and_maps_them(page):
    text = "<p>Déjà vu, à côté de l’église.</p>\n".encode() * 500
    data = b"<meta charset=utf-8>" + text + b"\xff" + text + b"\xfe"
    drop_file(page, data)
    go_to_section(page, "Bytes")
    for name in ("prescan", "declaration", "non-ascii", "undecodable"):
        expect(page.locator(f".map .{name}")).to_be_attached()
    assert page.get_attribute(".map .undecodable", "d").count("M") == 2
    for byte in (b"\xff", b"\xfe", b"\xff"):
        page.get_by_role("button", name="Next undecodable byte").click()
        expect(page.locator("#byte-status")).to_have_text(
            f"Byte {data.index(byte):,}: {byte.hex().upper()} is undecodable"
        )
    page.get_by_label("Go to byte").fill("0x400")
    page.keyboard.press("Enter")
    expect(page.locator('.bytes .selected[data-offset="1024"]')).to_be_visible()
    assert page.locator(".hex-row").count() == 16


def test_inspector_scrolls_to_last_byte(page):
    data = KYOTO_SHIFT_JIS * 300
    drop_file(page, data)
    go_to_section(page, "Bytes")
    expect(page.locator(".hex-row").first).to_be_visible()
    page.eval_on_selector("#hex", "(hex) => { hex.scrollTop = hex.scrollHeight }")
    expect(page.locator(".bytes span").last).to_have_attribute("data-offset", str(len(data) - 1))


def test_finding_opens_inspector_in_encoding_of_finding(page):
    drop_file(page, "<meta charset=utf-8><p>Déjà vu, à côté de l’église. ".encode() * 9 + b"\xff")
    go_to_section(page, "Bytes")
    page.locator("#inspector-encoding").select_option("windows-1251")
    page.locator("[data-code=undecodable-bytes] .place").click()
    expect(page.locator("#inspector-encoding")).to_have_value("UTF-8")
    expect(page.locator("#byte-status")).to_contain_text("FF is undecodable")


def test_inspector_status_is_cleared_when_encoding_changes_with_selection_out_of_view(page):
    drop_file(page, KYOTO_SHIFT_JIS * 300)
    get_matrix_row(page, "Shift_JIS").locator("td.cell button").first.click()
    expect(page.locator("#byte-status")).to_contain_text("U+4EAC")
    page.eval_on_selector("#hex", "(hex) => { hex.scrollTop = hex.scrollHeight }")
    expect(get_selected_bytes(page)).to_have_count(0)
    page.locator("#inspector-encoding").select_option("windows-1251")
    expect(page.locator("#byte-status")).not_to_contain_text("U+4EAC")


def test_inspector_keys_move_by_character_and_out_of_range_offset_is_reported(page):
    data = ("<meta charset=utf-8>" + "京都の天気" * 400).encode()
    drop_file(page, data)
    go_to_section(page, "Bytes")
    for key, character in (
        ("End", "気"),
        ("ArrowLeft", "天"),
        ("ArrowLeft", "の"),
        ("ArrowRight", "天"),
        ("ArrowUp", "の"),
    ):
        page.locator("#hex").press(key)
        expect(get_selected_bytes(page)).to_have_text(character.encode().hex(" ").upper().split())
    page.get_by_label("Go to byte").fill(str(len(data)))
    page.keyboard.press("Enter")
    expect(page.locator("#byte-status")).to_have_text(
        f"That is past the end of the file. Its last byte is {len(data) - 1:,}."
    )
    expect(get_selected_bytes(page)).to_have_count(0)
