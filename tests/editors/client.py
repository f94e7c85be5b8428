"""Talks to `tungsten lsp` as an editor does."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

sys.path.insert(0, str(Path(__file__).parent.parent / "commands"))
from support import SOURCE_ROOT, CommandTest

__all__ = ["SOURCE_ROOT", "Client", "EditorTest", "position", "uri"]


def uri(name):
    return name if ":" in name else Path(name).absolute().as_uri()


def position(text, offset):
    lines = text[:offset].split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


class Client:
    def __init__(self):
        self.process = subprocess.Popen(["tungsten", "lsp"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, bufsize=1 << 16)
        self.texts, self.diagnostics, self.replies, self.asked = {}, {}, {}, []
        self.count, self.holds_back = 0, False

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        if not self.holds_back:
            self.process.stdin.flush()

    @contextlib.contextmanager
    def in_one_piece(self):
        self.holds_back = True
        yield
        self.holds_back = False
        self.process.stdin.flush()

    def notify(self, method, params=None, **more):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())

    def send(self, method, params=None):
        self.count += 1
        self.notify(method, params, id=self.count)
        return self.count

    def read(self):
        header = self.process.stdout.readline()
        assert header, f"the server ended with status {self.process.wait()}"
        self.process.stdout.readline()
        message = json.loads(self.process.stdout.read(int(header.split()[1])))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        elif "method" in message:
            self.asked.append(message["method"])
        else:
            self.replies[message["id"]] = message
        return message

    def reply(self, number):
        while number not in self.replies:
            self.read()
        return self.replies.pop(number)

    def request(self, method, params=None):
        return self.reply(self.send(method, params))["result"]

    def open(self, name, text=None, language=""):
        self.texts[uri(name)] = text = Path(name).read_text("utf-8") if text is None else text
        self.notify("textDocument/didOpen", {"textDocument": {
            "uri": uri(name), "languageId": language, "version": 1, "text": text}})

    def change(self, name, text):
        self.texts[uri(name)] = text
        self.notify("textDocument/didChange", {"textDocument": {"uri": uri(name), "version": 2},
                                               "contentChanges": [{"text": text}]})

    def ask(self, method, name, **params):
        return self.request(f"textDocument/{method}", {"textDocument": {"uri": uri(name)}, **params})

    def at(self, method, name, place, **params):
        """`place` is a piece of the text, with a ^ where the cursor is."""
        text = self.texts[uri(name)]
        offset = text.index(place.replace("^", "")) + place.index("^")
        return self.ask(method, name, position=position(text, offset), **params)

    def text_of(self, address, span):
        text = self.texts.get(address)
        if text is None:
            text = Path(unquote(address[len("file://"):])).read_text("utf-8")
        line = text.split("\n")[span["start"]["line"]].encode("utf-16-le")
        end = 2 * span["end"]["character"] if span["end"]["line"] == span["start"]["line"] else None
        return line[2 * span["start"]["character"]:end].decode("utf-16-le")

    def located(self, location):
        """As FILE:LINE:TEXT."""
        address, span = location["uri"], location["range"]
        return f"{address.split('/')[-1]}:{span['start']['line'] + 1}:{self.text_of(address, span)}"

    def hints(self, name):
        return [(hint["position"]["line"] + 1, hint["label"]) for hint in self.ask("inlayHint", name)]

    def problems(self, name):
        """Once the whole build is done: the marked text, and the message's first line."""
        self.hints(name)
        return [(self.text_of(uri(name), each["range"]), each["message"].split("\n")[0])
                for each in self.diagnostics[uri(name)]]

    def definition(self, name, place):
        found = self.at("definition", name, place)
        return found and self.located(found)

    def references(self, name, place, declaration=True):
        found = self.at("references", name, place, context={"includeDeclaration": declaration})
        return [self.located(each) for each in found]

    def hover(self, name, place):
        return self.at("hover", name, place)["contents"]["value"]

    def completions(self, name, place):
        return {item["label"] for item in self.at("completion", name, place)}

    def finish(self):
        """Returns the exit status, which under the sanitizers also tells of leaks."""
        if self.process.poll() is None:
            self.reply(self.send("shutdown"))
            self.notify("exit")
        self.process.stdin.close()
        self.process.stdout.close()
        return self.process.wait()


class EditorTest(CommandTest):
    def start(self, **capabilities):
        editor = Client()
        self.addCleanup(lambda: self.assertEqual(editor.finish(), 0))
        editor.request("initialize", {"capabilities": capabilities})
        return editor

    def opened(self, name, text=None, **capabilities):
        editor = self.start(**capabilities)
        editor.open(name, text)
        return editor
