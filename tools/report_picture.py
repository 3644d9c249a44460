"""Make docs/report.png, the README's picture, from the demo's report.

make demo && .venv/bin/python -m tools.report_picture [REPORT]
"""

import sys
from io import BytesIO
from pathlib import Path

from PIL import Image

from tools.browser import chromium, settle

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"


def main(report: str = "demo-report.html") -> None:
    if not Path(report).is_file():
        sys.exit(f"there is no {report}: `make demo` writes it")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 900}, color_scheme="light", offline=True)
        page.goto(Path(report).resolve().as_uri())
        settle(page)
        first_tile = page.locator(".tiles li").first.bounding_box()
        page.set_viewport_size({"width": 1200, "height": round(first_tile["y"] + first_tile["height"]) + 10})
        shot = Image.open(BytesIO(page.screenshot())).convert("RGB")
    shot.quantize(kmeans=3).save(PICTURE, optimize=True)  # a third of the size
    print(PICTURE)


if __name__ == "__main__":
    main(*sys.argv[1:])
