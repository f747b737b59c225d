"""Regenerate docs/screenshot.png from dist/: PYTHONPATH=py .venv/bin/python -m tests.browser.screenshot"""

from tests.browser.actions import open_sample
from tests.browser.browsers import launch_chromium
from tests.browser.static_server import serve_directory
from tools.site.paths import ROOT

WIDTH_PIXELS = 1200

if __name__ == "__main__":
    with launch_chromium() as browser, serve_directory(ROOT / "dist") as server:
        page = browser.new_page(
            viewport={"width": WIDTH_PIXELS, "height": 900}, locale="en-US", device_scale_factor=1.5
        )
        page.goto(server.origin)
        open_sample(page, "header-against-meta")
        page.mouse.move(0, 0)
        grid_box = page.locator("#grid").bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH_PIXELS, "height": grid_box["y"] + grid_box["height"] + 24}
        page.screenshot(path=ROOT / "docs" / "screenshot.png", clip=clip, full_page=True)
