import pytest

from tools.browser import chromium, find_chromium


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("chromium is not on PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Open some HTML as a file. An error, a dialog, a breach of its policy or a request fails the test."""
    faults, pages = [], []

    def opened(html, address="", width=1200, **settings):
        file = tmp_path / f"{len(pages)}.html"
        file.write_bytes(html.encode())
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, offline=True, **settings))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.goto(file.as_uri() + address)
        page.faults = faults
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults
