"""The language server keeps to the protocol, whatever it is sent."""

import json
import random
import subprocess
import unittest

from client import Client, EditorTest, position, uri

# Its back end takes far longer than the server waits for it.
SLOW = "sp a[40][40], b[40][40];\n" + "i in [1, 39) j in [1, 39) a[j][i] += b[j][i - 1] * a[j - 1][i];\n" * 150


class Protocol(EditorTest):
    def code_of(self, editor, method, params=None):
        return editor.reply(editor.send(method, params))["error"]["code"]

    def test_life_cycle(self):
        editor = Client()
        self.assertEqual(self.code_of(editor, "textDocument/hover"), -32002)
        offered = editor.request("initialize", {})["capabilities"]
        for feature in "definition references hover completion documentSymbol inlayHint".split():
            self.assertTrue(offered[feature + "Provider"])
        self.assertEqual(self.code_of(editor, "textDocument/unheardOf"), -32601)
        self.assertEqual(self.code_of(editor, "textDocument/hover", [1]), -32602)
        self.assertIsNone(editor.ask("hover", "unopened.w"))
        self.assertIsNone(editor.request("shutdown"))
        self.assertEqual(self.code_of(editor, "textDocument/hover"), -32600)
        self.assertEqual(editor.finish(), 0)

    def test_the_end_of_input(self):
        self.command("tungsten", "lsp", "--stdio", stdin=subprocess.DEVNULL, status=1)
        for header in "Content-Length: -1\r\n\r\n", "Content-Length: 999999999\r\n\r\n", "x" * 5000:
            self.command("tungsten", "lsp", input=header, status=1, says="Content-Length of at most")

    def test_a_session_sent_all_at_once(self):
        document = {"uri": "untitled:1", "languageId": "tungsten", "text": "first;"}
        messages = [{"id": 1, "method": "initialize"},
                    {"method": "textDocument/didOpen", "params": {"textDocument": document}},
                    {"method": "textDocument/didChange",
                     "params": {"textDocument": document, "contentChanges": [{"text": "second;"}]}},
                    {"id": 2, "method": "shutdown"}, {"method": "exit"}]
        session = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in map(json.dumps, messages))
        self.command("tungsten", "lsp", input=session, says=["name 'first'", "name 'second'"])

    def test_bad_messages(self):
        editor = self.opened("k.w", "xp v;")
        for body, code in (b"{", -32700), (b"", -32700), (b"[1]", -32600):
            editor.write(body)
            self.assertEqual(editor.reply(None)["error"]["code"], code)
        for method in "didOpen", "didChange", "didClose":
            editor.notify(f"textDocument/{method}", {"textDocument": 7, "contentChanges": [3]})
        for line, character in (-1, -1), (1e30, 0), (0, 2**40), ("a", None):
            editor.ask("completion", "k.w", position={"line": line, "character": character})
        self.assertEqual(editor.problems("k.w"), [])

    def test_a_message_in_pieces(self):
        editor = self.start()
        body = json.dumps({"id": "é", "method": "none"}, ensure_ascii=False).encode()
        for byte in b"Content-Type: application/vscode-jsonrpc\r\ncontent-length:%d\r\n\r\n%s" % (len(body), body):
            editor.process.stdin.write(bytes([byte]))
            editor.process.stdin.flush()
        self.assertIn("error", editor.reply("é"))

    def test_random_edits_keep_the_text_in_step(self):
        chance = random.Random(1)
        text = ""
        editor = self.opened("k.w", text)
        for _ in range(200):
            changes = []
            for _ in range(chance.randint(1, 3)):
                start = chance.randint(0, len(text))
                end = min(len(text), start + chance.randint(0, 2))
                new = "".join(chance.choices("a←𝛥\t\n", k=chance.randint(0, 3)))
                changes.append({"range": {"start": position(text, start), "end": position(text, end)},
                                "text": new.replace("\n", chance.choice(["\n", "\r\n"]))})
                text = text[:start] + new + text[end:]
            editor.notify("textDocument/didChange", {"textDocument": {"uri": uri("k.w")}, "contentChanges": changes})
        ends = [{"line": 0, "character": 0}, {"line": len(text), "character": 0}]
        editor.notify("textDocument/didChange", {"textDocument": {"uri": uri("k.w")}, "contentChanges": [
            {"range": {"start": at, "end": at}, "text": piece} for at, piece in zip(ends, ["/*", "*/ v;"])]})
        editor.hints("k.w")
        [found] = editor.diagnostics[uri("k.w")]
        self.assertEqual(found["range"]["start"], position(f"/*{text}*/ ", len(text) + 5))

    def test_odd_texts_keep_their_columns(self):
        editor = self.start()
        for text, line, column in [("\ufeffv;", 0, 1), ("\r\n\r\tv;", 2, 1), ("/* \0 */ v;", 0, 8),
                                   ("/* \ud835 \\ud835 */ v;", 0, 15)]:
            editor.open("untitled:1", text, language="tungsten")
            editor.hints("untitled:1")
            [found] = editor.diagnostics["untitled:1"]
            self.assertEqual(found["range"]["start"], {"line": line, "character": column}, text)

    def test_closing_clears_the_diagnostics(self):
        editor = self.opened("k.w", "v;")
        self.assertEqual(len(editor.problems("k.w")), 1)
        editor.notify("textDocument/didClose", {"textDocument": {"uri": uri("k.w")}})
        self.assertIsNone(editor.ask("hover", "k.w"))
        self.assertEqual(editor.diagnostics[uri("k.w")], [])

    def test_a_text_past_the_limit(self):
        editor = self.opened("k.w", "\n" * (16 << 20) + ";")
        editor.hints("k.w")
        self.assertIn("larger than the limit", editor.diagnostics[uri("k.w")][0]["message"])

    def test_a_long_compilation_holds_up_only_the_hints(self):
        editor = self.start()
        document = {"textDocument": {"uri": uri("k.w")}}
        with editor.in_one_piece():
            editor.open("k.w", SLOW)
            first, second = (editor.send("textDocument/inlayHint", document) for _ in range(2))
            editor.notify("$/cancelRequest", {"id": first})
            hover = editor.send("textDocument/hover", {**document, "position": position(SLOW, 3)})
            editor.change("k.w", "")
        self.assertIn("sp[40][40]", editor.reply(hover)["result"]["contents"]["value"])
        self.assertEqual([editor.reply(each)["error"]["code"] for each in (first, second)], [-32800, -32801])


unittest.main()
