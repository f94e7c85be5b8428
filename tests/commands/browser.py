"""Headless Chromium, driven through a pipe so that it listens on no port."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
if os.geteuid() == 0:
    FLAGS.append("--no-sandbox")  # Chromium refuses to start as root without it

READY = """new Promise((resolve, reject) => {
    addEventListener("error", (event) => reject(event.message));
    setTimeout(() => reject("the page never became ready"), 60000);
    const poll = () => document.body?.classList.contains("ready")
        ? requestAnimationFrame(() => requestAnimationFrame(resolve)) : setTimeout(poll, 10);
    poll();
})"""


def high_pipe():
    """Both ends are above 4, so that moving two of them to 3 and 4 overwrites neither."""
    ends = os.pipe()
    moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in ends]
    for end in ends:
        os.close(end)
    return moved


class Browser:
    def __init__(self, width=1400, height=860):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (its_input, commands), (replies, its_output) = high_pipe(), high_pipe()

        def connect():
            os.dup2(its_input, 3)
            os.dup2(its_output, 4)

        self.process = subprocess.Popen(
            [CHROMIUM, *FLAGS, f"--user-data-dir={self.profile.name}", "about:blank"],
            preexec_fn=connect, close_fds=False, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.commands, self.replies = open(commands, "wb"), open(replies, "rb")
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def close(self):
        self.commands.close()  # Chromium ends when its pipe does
        self.process.wait()
        self.replies.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.replies.read1()
            if not more:
                raise EOFError("Chromium has ended")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(request).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.calls:
            pass
        return reply["result"]

    def seen(self, method):
        """The events of one kind since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, fragment=""):
        for url in ("about:blank", Path(path).resolve().as_uri() + fragment):
            self.events = []
            self.call("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self.receive()
        self.evaluate(READY)

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True,
                          returnByValue=True)
        assert "exceptionDetails" not in reply, (reply, self.seen("Runtime.exceptionThrown"))
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((found) => found.textContent)")

    def click(self, selector, holding=""):
        """With the mouse, at the center of the first match whose text holds `holding`."""
        x, y = self.evaluate(f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find((match) => match.textContent.includes({json.dumps(holding)}));
            found.scrollIntoView({{block: "nearest"}});
            const box = found.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2]
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.evaluate(READY)
