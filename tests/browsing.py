"""The page in a real browser, against a real server."""

import re
import shutil
import subprocess
from contextlib import contextmanager

from conftest import CLI
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def serving(db, *options):
    """The address that the command prints."""
    with subprocess.Popen([*CLI, "serve", "--db", db, "--port", "0", *options], stderr=subprocess.PIPE) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline().decode())[0]
        finally:
            server.terminate()


@contextmanager
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        yield browser
