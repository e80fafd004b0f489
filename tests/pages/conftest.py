import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import require

from pages.looking import DESKTOP, record
from zteam.cli import main


@pytest.fixture(scope="package")  # playwright keeps an event loop running, which other tests could not bear
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    require(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def width():
    return DESKTOP


@pytest.fixture
def page(browser, width):
    """A page that fails its test if it has an error, or asks for anything but its own file."""
    page, problems = browser.new_page(offline=True, viewport={"width": width, "height": 720}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield page
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    page.close()
    assert (problems, overflow) == ([], 0)


@pytest.fixture
def view(page):
    """A function that opens the page of a folder, of one or two cassettes, or of a function of the task."""

    def show(source, *other):
        path = source if isinstance(source, Path) else record("run", source)
        assert main(["view", str(path), *map(str, other), "-o", "run.html"]) == 0
        page.goto(Path("run.html").resolve().as_uri())
        return page

    return show
