"""Drives a page on disk in Chromium or Firefox. Playwright cannot drive Debian's Firefox, so Selenium does."""

import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from support.chromium import FLAGS

BROWSERS = ("chromium", "firefox")


def _program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@contextmanager
def open_browser(name):
    """One tab of a headless browser that can look up no host."""
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium")
        for flag in (*FLAGS, "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"):
            options.add_argument(flag)
        start, service = webdriver.Chrome, webdriver.ChromeService(_program("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = _program("firefox-esr")
        options.add_argument("-headless")
        options.set_preference("network.dns.disabled", True)
        start, service = webdriver.Firefox, webdriver.FirefoxService(_program("geckodriver"))
    options.enable_bidi = True
    with start(options=options, service=service) as driver:
        yield CaseBrowser(driver)


class CaseBrowser:
    """What a reader does with cases.html."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, address, width=1280):
        self.driver.get("about:blank")
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": 800}
        )
        self.driver.get(address)
        self.listed()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition):
        WebDriverWait(self.driver, 20, poll_frequency=0.05).until(lambda _: condition())

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    def listed(self, **filters):
        """Choose these filters by their wording, and return the ids in the list."""
        for name, wording in filters.items():
            Select(self.driver.find_element(By.NAME, name)).select_by_visible_text(wording)
        self.wait(lambda: self.texts("#filters[aria-busy=false]"))
        return " ".join(self.texts("#list b"))

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def facts(self):
        """The facts at the top of the open case, by title."""
        return dict(
            zip(self.texts("#case > div > dl > dt"), self.texts("#case > div > dl > dd"), strict=True)
        )

    def as_printed(self):
        """Put the page's rules for print in the place of those for the screen."""
        self.run("""for (const { media } of document.styleSheets[0].cssRules) {
            if (media) media.mediaText = media.mediaText.includes("print") ? "all" : "not all";
        }""")

    def overflowing(self):
        """The visible parts whose content is cut off or spills out."""
        return self.run("""return [...document.querySelectorAll("html, #case *, #list, #list b, .tag")]
            .filter(e => e.clientWidth && (e.scrollWidth > e.clientWidth + 1
                || (getComputedStyle(e).overflowY !== "visible" && e.scrollHeight > e.clientHeight + 1)))
            .map(e => e.className || e.tagName)""")
