"""The manual's transcripts are true, and its links lead somewhere.

A fenced block whose first line is a comment of one word is the file of that name. In a `console`
block, `$ ` starts a command and `(tungsten) ` a line of its input. The other lines are its output,
where `...` stands for any lines, and counts of cycles may follow the compiler.
"""

import re
import subprocess
import unittest

from support import SOURCE_ROOT, CommandTest

PROMPT = "(tungsten) "


def line_pattern(line):
    if line == "...\n":
        return r"(.*\n)*?"
    counts = re.search(r"(?<=cycle )\d+|\d+(?= computing)|^ +[\d.]+% +\d+", line)
    if not counts:
        return re.escape(line)
    return re.escape(line[:counts.start()]) + r"[ \d.%]+" + re.escape(line[counts.end():])


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", page, re.M)]


class Pages(CommandTest):
    def check_transcript(self, command, lines):
        typed = "".join(line[len(PROMPT):] for line in lines if line.startswith(PROMPT))
        pattern = "".join(line_pattern(line) for line in lines if not line.startswith(PROMPT))
        output = subprocess.run(command, shell=True, input=typed, text=True, env=self.env,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        self.assertTrue(re.fullmatch(pattern, output), f"$ {command}{output}")

    def check_page(self, page):
        commands = 0
        for kind, text in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
            if file := re.match(r"(?://|\(\*) (\S+)( \*\))?\n", text):
                self.write({file[1]: text})
            for part in re.split(r"^\$ ", text, flags=re.M)[1:] if kind == "console" else ():
                command, *lines = part.splitlines(keepends=True)
                with self.subTest(command):
                    self.check_transcript(command, lines)
                commands += 1
        self.assertGreater(commands, 0)

    def test_every_page_that_has_transcripts(self):
        pages = {path.name: path.read_text("utf-8") for path in (SOURCE_ROOT / "docs").glob("*.md")}
        del pages["tutorial.md"]  # its commands run in its lessons' folders: see examples.py
        for name, page in pages.items():
            if "```console" in page:
                with self.subTest(name):
                    self.setUp()
                    self.check_page(page)

    def test_every_link_leads_somewhere(self):
        for path in [*SOURCE_ROOT.glob("*.md"), *(SOURCE_ROOT / "docs").glob("*.md")]:
            prose = re.sub(r"```.*?```|`[^`]*`", "", path.read_text("utf-8"), flags=re.S)
            for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
                target = path.parent / file if file else path
                with self.subTest(f"{path.name}: {file}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target.read_text("utf-8")))


if __name__ == "__main__":
    unittest.main()
