"""The machine's own Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def open_page(**options):
    """A page that can reach files and loopback only, and the list of other addresses that it asked for."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    outside = []

    def route(intercepted):
        if intercepted.request.url.startswith(("file:", "http://127.0.0.1:")):
            intercepted.continue_()
        else:
            outside.append(intercepted.request.url)
            intercepted.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        page = browser.new_page(**options)
        page.route("**/*", route)
        yield page, outside
        browser.close()
