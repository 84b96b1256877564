"""The page in the system's Chromium, watched for errors and for requests that leave the box."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--no-first-run", "--enable-unsafe-swiftshader", "--use-angle=swiftshader", "--disable-gpu-compositing"),
]
SIZES = {"phone": {"width": 390, "height": 780}, "tablet": {"width": 1180, "height": 780}}
PATIENCE_MS = 90_000


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, launch(playwright.chromium) as browser:
        yield browser


def launch(browser_type):
    return browser_type.launch(executable_path=CHROMIUM, args=FLAGS)


class Screen:
    """One phone or tablet, with storage of its own."""

    def __init__(self, browser, origin, size):
        self.size = SIZES[size]
        self.context = browser.new_context(viewport=self.size, has_touch=True, locale="en-GB")
        self.page = page = self.context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        self.errors, self.outside = [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", self._note_message)
        inside = (f"{origin}/", f"blob:{origin}/", "data:")
        page.on("request", lambda request: request.url.startswith(inside) or self.outside.append(request.url))

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def tap(self, name):
        self.button(name).tap()

    def open(self, name):
        self.page.get_by_role("link", name=name, exact=True).tap()

    def fill(self, label, text):
        self.page.get_by_label(label).fill(text)

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def _note_message(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} at {message.location['url']}")
