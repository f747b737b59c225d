"""A minimal WebDriver BiDi client for Firefox: https://w3c.github.io/webdriver-bidi/"""

import contextlib
import itertools
import json
import subprocess
import time

from websockets.sync.client import connect

TIMEOUT_SECONDS = 90


class PollingMixin:
    def wait_until(self, expression):
        """Evaluate the JavaScript `expression` until it is truthy, and return its value."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, (
                f"{expression} was still falsy after {TIMEOUT_SECONDS} s. Document text:\n"
                f"{self.evaluate('document.body.innerText')}"
            )
            time.sleep(0.1)
        return value


class FirefoxDriver(PollingMixin):
    def __init__(self, socket):
        self._socket = socket
        self._ids = itertools.count(1)
        self.send_command("session.new", capabilities={})
        self._context_id = self.send_command("browsingContext.create", type="tab")["context"]

    def send_command(self, method, **params):
        command_id = next(self._ids)
        self._socket.send(json.dumps({"id": command_id, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(TIMEOUT_SECONDS))).get("id") != command_id:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def send_tab_command(self, method, **params):
        return self.send_command(method, context=self._context_id, **params)

    def goto(self, url):
        self.send_tab_command("browsingContext.navigate", url=url, wait="complete")

    def _list_loaded_tab_ids(self):
        tabs = self.send_command("browsingContext.getTree", maxDepth=0)["contexts"]
        return {tab["context"] for tab in tabs if tab["url"] != "about:blank"}

    @contextlib.contextmanager
    def switch_to_tab_opened_by(self, script):
        """Run `script` as after a click, and control the tab that it opens, once that has left about:blank."""
        original_id, old_ids = self._context_id, self._list_loaded_tab_ids()
        self._evaluate_remote_value(script, userActivation=True)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (new_ids := self._list_loaded_tab_ids() - old_ids):
            assert time.monotonic() < deadline, f"No tab opened within {TIMEOUT_SECONDS} s."
            time.sleep(0.1)
        (self._context_id,) = new_ids
        try:
            yield
        finally:
            self.send_tab_command("browsingContext.close")
            self._context_id = original_id

    def _evaluate_remote_value(self, expression, **options):
        response = self.send_command(
            "script.evaluate", expression=expression, target={"context": self._context_id}, awaitPromise=True, **options
        )
        assert response["type"] == "success", response
        return response["result"]

    def evaluate(self, expression):
        return self._evaluate_remote_value(expression).get("value")

    def _find_element(self, selector):
        return {"sharedId": self._evaluate_remote_value(f"document.querySelector({json.dumps(selector)})")["sharedId"]}

    def choose_file(self, selector, path):
        self.send_tab_command("input.setFiles", element=self._find_element(selector), files=[str(path)])

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        move = {
            "type": "pointerMove",
            "x": 0,
            "y": 0,
            "origin": {"type": "element", "element": self._find_element(selector)},
        }
        actions = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.send_tab_command("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])


@contextlib.contextmanager
def launch_firefox(executable, profile_directory, preferences=None):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in (preferences or {}).items())
    (profile_directory / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--profile", profile_directory, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            endpoint = _wait_for_endpoint(profile_directory / "WebDriverBiDiServer.json")
            with connect(
                f"ws://{endpoint['ws_host']}:{endpoint['ws_port']}/session", proxy=None, max_size=None
            ) as socket:
                yield FirefoxDriver(socket)
        finally:
            process.terminate()


def _wait_for_endpoint(path):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads(path.read_bytes())
        assert time.monotonic() < deadline, f"Firefox did not write {path} within {TIMEOUT_SECONDS} s."
        time.sleep(0.1)
