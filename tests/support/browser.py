# SPDX-License-Identifier: GPL-3.0-or-later
"""Headless Chromium, which can reach only this machine."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP, PHONE = (1280, 800), (390, 780)


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in (
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
            *("--disable-background-networking", "--disable-component-update"),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ):
            options.add_argument(flag)
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def screen(self, size=DESKTOP, dark=False):
        width, height = size
        metrics = {"width": width, "height": height, "mobile": size == PHONE}
        self.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", metrics | {"deviceScaleFactor": 1}
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})

    def open(self, url, size=DESKTOP, dark=False):
        self.get("about:blank")
        self.screen(size, dark)
        self.get(url)
        self.until("document.body.dataset.ready")
        return self

    def js(self, expression):
        return self.execute_script(f"return {expression}")

    def until(self, expression):
        return WebDriverWait(self, 30, 0.05).until(lambda _: self.js(expression), expression)

    def settle(self):
        self.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def press(self, selector):
        self.one(selector).click()
        self.settle()

    def texts(self, selector):
        """Of the elements that are in sight."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.checkVisibility()).map((each) => each.textContent)"""
        return self.execute_script(script, selector)

    def errors(self):
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]
