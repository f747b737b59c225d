"""A minimal WebDriver client for WebKitGTK, which has Safari's engine: https://w3c.github.io/webdriver/"""

import contextlib
import os
import socket
import subprocess
import time

import requests

from tests.browser.firefox import TIMEOUT_SECONDS, PollingMixin
from tests.programs import require_program


class WebKitDriver(PollingMixin):
    def __init__(self, driver_url, capabilities):
        self._http = requests.Session()
        self._http.trust_env = False
        self._session_url = f"{driver_url}/session"
        self._session_url += f"/{self.send_command('', capabilities={'alwaysMatch': capabilities})['sessionId']}"

    def send_command(self, path, method="POST", **body):
        response = self._http.request(method, self._session_url + path, json=body, timeout=TIMEOUT_SECONDS)
        assert response.ok, response.text
        return response.json()["value"]

    def goto(self, url):
        self.send_command("/url", url=url)

    def evaluate(self, expression):
        return self.send_command("/execute/sync", script=f"return {expression}", args=[])

    def _find_element(self, selector):
        (reference,) = self.send_command("/element", using="css selector", value=selector).values()
        return f"/element/{reference}"

    def click(self, selector):
        self.send_command(f"{self._find_element(selector)}/click")

    def choose_file(self, selector, path):
        self.type_text(selector, str(path))

    def type_text(self, selector, text):
        self.send_command(f"{self._find_element(selector)}/value", text=text)


@contextlib.contextmanager
def _run_process(command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def launch_webkit(home_directory, proxy=None):
    """Launch WebKitGTK and yield its driver. It has no headless mode, so it runs on a private Xvfb display."""
    driver_path = require_program("WebKitWebDriver", package="webkit2gtk-driver")
    xvfb_command = [require_program("Xvfb", package="xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24"]
    capabilities = {"webkitgtk:browserOptions": {"args": ["--automation"]}}
    if proxy:
        capabilities["proxy"] = {"proxyType": "manual", "httpProxy": proxy, "sslProxy": proxy}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with _run_process(xvfb_command, stdout=subprocess.PIPE) as xvfb_process:
        environment = {
            "DISPLAY": f":{int(xvfb_process.stdout.readline())}",
            "HOME": str(home_directory),
            "NO_AT_BRIDGE": "1",
        }
        with _run_process([driver_path, f"--port={port}"], env=os.environ | environment):
            _wait_for_port(port)
            driver = WebKitDriver(f"http://127.0.0.1:{port}", capabilities)
            try:
                yield driver
            finally:
                driver.send_command("", "DELETE")


def _wait_for_port(port):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        assert time.monotonic() < deadline, f"WebKitWebDriver did not listen on port {port} within {TIMEOUT_SECONDS} s."
        time.sleep(0.1)
