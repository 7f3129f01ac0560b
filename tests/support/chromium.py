"""Drives the labelling page in Chromium, with no network."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def offline_page():
    """A browser tab that fails the test if it logs an error or asks for anything but a page on disk."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    faults = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=FLAGS) as chromium,
    ):
        page = chromium.new_context(offline=True, viewport={"width": 1280, "height": 800}).new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda fault: faults.append(str(fault)))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        yield page
    assert faults == []


def press(page, keys):
    """Press the keys that are named, with spaces between them."""
    for key in keys.split():
        page.keyboard.press(key)


def save_labels(page, folder):
    """Press the page's save button, and move the download into `folder`."""
    with page.expect_download() as download:
        page.click("#save")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path
