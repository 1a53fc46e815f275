"""A real browser, for the tests of the page."""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import discuss, needs

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def view(repo, browser):
    """Opens the page, and fails the test on any request, error or dialog."""
    noise, contexts = [], []

    def opened(*arguments, **options):
        address = Path(discuss("view", *arguments).stdout.strip()).absolute().as_uri()
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, noise.append)
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert noise == []
