"""Headless Chromium with no network, driven through its DevTools protocol on a pair of pipes."""

import json
import os
import select
import subprocess
import time
from pathlib import Path
from typing import Any

FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server"]
FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--window-size=1280,900"]
PATIENCE_SECONDS = 120


class Browser:
    def __init__(self, profile: Path) -> None:
        # Chromium reads commands from descriptor 3, and answers on 4.
        launch = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*launch, *FLAGS, f"--user-data-dir={profile}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        assert self.process.stdin and self.process.stdout
        self.commands, self.answers = self.process.stdin, self.process.stdout
        self.unread, self.sent = b"", 0
        self.events: list[dict] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self.commands.close()  # on which Chromium exits
        self.process.wait(PATIENCE_SECONDS)

    def receive(self) -> dict:
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE_SECONDS)[0], "Chromium does not answer"
            piece = os.read(self.answers.fileno(), 1 << 16)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method: str, **params: Any) -> dict:
        self.sent += 1
        self.commands.write(json.dumps({"id": self.sent, "method": method, "params": params} | self.session).encode())
        self.commands.write(b"\0")
        while (answer := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def events_of(self, *methods: str) -> list[dict]:
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.events_of("Page.loadEventFired"):
            self.receive()

    def __call__(self, expression: str) -> Any:
        """The value of some JavaScript, once the page has drawn what it was about to."""
        drawn = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        result = self.call(
            "Runtime.evaluate", expression=f"{drawn}.then(() => ({expression}))", awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def press(self, key: str, code: int, text: str = "") -> None:
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, text=text)

    def saved(self, expression: str, path: Path) -> Path:
        """Waits for the file that this JavaScript makes the page save."""
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(path.parent))
        self.call("Runtime.evaluate", expression=expression, userGesture=True)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (path.exists() and path.stat().st_size and not list(path.parent.glob("*.crdownload"))):
            assert time.monotonic() < deadline, f"{path.name} was not saved"
            time.sleep(0.05)
        return path

    def complaints(self) -> list[dict]:
        """Whatever reached the console, any dialog, and any request but that for the page."""
        kinds = "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"
        return self.events_of(*kinds) + self.events_of("Network.requestWillBeSent")[1:]
