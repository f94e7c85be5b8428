"""A headless browser, worked by mouse and keys: Chromium, or Firefox if REPORT_BROWSER names it.

Neither can look up a host. Chromium is driven through a pipe, and Firefox through a loopback port
that it chooses.
"""

import base64
import fcntl
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAM = shutil.which(os.environ.get("REPORT_BROWSER", "chromium"))
PATIENCE = 120  # seconds, for what takes a fraction of one on an idle machine

# Each key's codes for Chromium and for Firefox.
KEYS = {"Tab": (9, "\ue004"), "Enter": (13, "\ue006"), "End": (35, "\ue010"), "Home": (36, "\ue011"),
        "ArrowLeft": (37, "\ue012"), "ArrowUp": (38, "\ue013"), "ArrowRight": (39, "\ue014"),
        "ArrowDown": (40, "\ue015")}

WATCH = """window.troubles ??= [];
addEventListener("error", (event) => troubles.push(event.message));
addEventListener("unhandledrejection", (event) => troubles.push(`${event.reason}`));
addEventListener("securitypolicyviolation", (event) => troubles.push(event.blockedURI));"""
DRAWN = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve())))"


class Browser:
    """Each kind has `navigate`, `evaluate`, `mouse`, `wheel`, `key`, `picture` and `close`."""

    def open(self, path, fragment=""):
        self.navigate("about:blank")
        self.navigate(Path(path).resolve().as_uri() + fragment)
        self.evaluate(WATCH)
        self.wait_for("document.body.classList.contains('ready')")

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(f"!!({condition})"):
            assert not self.troubles(), self.troubles()
            assert time.monotonic() < deadline, f"it never held that {condition}"
            time.sleep(0.02)
        self.evaluate(DRAWN)

    def troubles(self):
        """Errors in the page's scripts, and whatever else it has tried to load."""
        return self.evaluate("[...window.troubles ?? [], "
                             "...performance.getEntriesByType('resource').map(({name}) => name)]")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((found) => found.innerText.replace(/\\s+/g, ' ').trim())")

    def point(self, selector, holding="", across=0.5):
        """In the first match whose text holds `holding`, half way down."""
        return self.evaluate(f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find((match) => match.textContent.includes({json.dumps(holding)}));
            found.scrollIntoView({{block: "nearest"}});
            const box = found.getBoundingClientRect();
            [Math.round(box.x + box.width * {across}), Math.round(box.y + box.height / 2)]
        }}""")

    def click(self, *where, **how):
        self.drag(self.point(*where, **how))

    def drag(self, start, *rest):
        self.mouse([("move", start), ("down", start), *(("move", point) for point in rest),
                    ("up", [start, *rest][-1])])
        self.evaluate(DRAWN)

    def press(self, *keys):
        """Each is one of KEYS, or a character."""
        for key in keys:
            self.key(key)
        self.evaluate(DRAWN)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.picture()))


def high_pipe():
    """Both ends are above 4, so that moving two of them to 3 and 4 overwrites neither."""
    ends = os.pipe()
    moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in ends]
    for end in ends:
        os.close(end)
    return moved


class Chromium(Browser):
    FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
             *["--no-sandbox"] * (os.geteuid() == 0)]  # it refuses to start as root without that

    def __init__(self, width, height):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (its_input, commands), (replies, its_output) = high_pipe(), high_pipe()

        def connect():
            os.dup2(its_input, 3)
            os.dup2(its_output, 4)

        self.process = subprocess.Popen(
            [PROGRAM, *self.FLAGS, f"--user-data-dir={self.profile.name}", "about:blank"],
            preexec_fn=connect, close_fds=False, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.commands, self.replies = open(commands, "wb"), open(replies, "rb")
        self.unread, self.loaded, self.calls, self.session = b"", False, 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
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
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        self.loaded |= message.get("method") == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(request).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.calls:
            pass
        return reply["result"]

    def navigate(self, url):
        self.loaded = False
        self.call("Page.navigate", url=url)
        while not self.loaded:
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True,
                          returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def mouse(self, actions):
        held = False
        for action, (x, y) in actions:
            held = held if action == "move" else action == "down"
            kind = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}[action]
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, buttons=int(held),
                      button="left" if held or action == "up" else "none", clickCount=1)

    def wheel(self, point, distance):
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=point[0], y=point[1], deltaX=0,
                  deltaY=distance)

    def key(self, key):
        text = "\r" if key == "Enter" else "" if key in KEYS else key
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                      windowsVirtualKeyCode=KEYS.get(key, [0])[0])

    def picture(self):
        return self.call("Page.captureScreenshot")["data"]


class Firefox(Browser):
    SETTINGS = {"marionette.port": 0, "network.dns.disabled": True, "network.trr.mode": 5,
                "network.connectivity-service.enabled": False, "general.smoothScroll": False}

    def __init__(self, width, height):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self.profile.name)
        (folder / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in self.SETTINGS.items()))
        self.process = subprocess.Popen(
            [PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", folder],
            env=dict(os.environ, HOME=str(folder)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port = folder / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "Firefox has ended"
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.call("WebDriver:NewSession")
        self.call("WebDriver:SetWindowRect", width=width,
                  height=height + self.evaluate("outerHeight - innerHeight"))

    def close(self):
        self.call("Marionette:Quit")
        self.stream.close()
        self.process.wait()
        self.profile.cleanup()

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **params):
        request = json.dumps([0, 1, command, params]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result and result.get("value")

    def navigate(self, url):
        self.call("WebDriver:Navigate", url=url)

    def evaluate(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return eval({json.dumps(expression)})", args=[])

    def act(self, kind, actions):
        self.call("WebDriver:PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def mouse(self, actions):
        self.act("pointer", [{"type": f"pointer{action.title()}", "x": x, "y": y, "button": 0, "duration": 0}
                             for action, (x, y) in actions])

    def wheel(self, point, distance):
        self.act("wheel", [{"type": "scroll", "x": point[0], "y": point[1], "deltaX": 0, "deltaY": distance}])

    def key(self, key):
        self.act("key", [{"type": kind, "value": KEYS.get(key, [0, key])[1]} for kind in ("keyDown", "keyUp")])

    def picture(self):
        return self.call("WebDriver:TakeScreenshot", full=False)


def start_browser(width=1400, height=900):
    return (Firefox if "firefox" in Path(PROGRAM).name else Chromium)(width, height)
