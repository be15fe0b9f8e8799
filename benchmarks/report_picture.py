"""Remakes docs/images/report.png from the demo's report. Needs Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from jointdx.demo import run_demo

PICTURE = Path(__file__).parents[1] / "docs/images/report.png"
WIDTH_PX = 1120


def photograph(report: Path) -> None:
    """From the top of the page to the end of its first row of trends."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
        )
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": 900}, offline=True)
        page.goto(report.as_uri())
        trend = page.locator("#trends img").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH_PX, "height": trend["y"] + trend["height"] + 12}
        png = page.screenshot(full_page=True, clip=clip)
    Image.open(io.BytesIO(png)).quantize(256, method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        photograph(run_demo(Path(folder)).report)
