"""A headless Chromium with one tab, driven by the DevTools protocol over a pair of pipes."""

import json
import os
import select
import signal
import subprocess
import time

from support.commands import TIMEOUT_S

_FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # Containers and root cannot have one, and it shows only our own page.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    """`events` gathers what the tab has reported: its requests, exceptions and log."""

    def __init__(self, folder):
        self.events = []
        self._unread = b""
        self._calls = 0
        self._session = {}
        self._log = folder / "chromium.log"
        command = ["chromium", *_FLAGS, f"--user-data-dir={folder / 'profile'}", "about:blank"]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env={"PATH": os.environ["PATH"], "HOME": str(folder)},
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            os.killpg(self._process.pid, signal.SIGKILL)

    def _receive(self):
        output = self._process.stdout
        while b"\0" not in self._unread:
            ready = select.select([output], [], [], TIMEOUT_S)[0]
            data = output.read(1 << 16) if ready else b""
            assert data, f"Chromium does not answer:\n{self._log.read_text()}"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._calls:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def open(self, url, width=1100, height=600):
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(width, height)
        self.call("Page.navigate", url=url)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme):
        """Takes "light" or "dark"."""
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def reported(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, script, condition=bool):
        """Returns the script's value once it meets the condition."""
        __tracebackhide__ = True
        deadline = time.monotonic() + TIMEOUT_S
        while not condition(value := self.evaluate(script)):
            assert time.monotonic() < deadline, f"the page still gives {value!r}"
            time.sleep(0.1)
        return value
