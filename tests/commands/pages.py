"""The manual's transcripts are true.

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


class Pages(CommandTest):
    def check_transcript(self, command, lines):
        typed = "".join(line[len(PROMPT):] for line in lines if line.startswith(PROMPT))
        pattern = "".join(line_pattern(line) for line in lines if not line.startswith(PROMPT))
        output = subprocess.run(command, shell=True, input=typed, text=True, env=self.env,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        self.assertTrue(re.fullmatch(pattern, output), f"$ {command}{output}")

    def check_page(self, name):
        page = (SOURCE_ROOT / "docs" / name).read_text("utf-8")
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

    def test_yeti(self):
        self.check_page("yeti.md")

    def test_the_simulator(self):
        self.check_page("simulator.md")

    def test_timing(self):
        self.check_page("timing.md")

    def test_the_compiler(self):
        self.check_page("compiler.md")

    def test_yeti_by_hand(self):
        self.check_page("yeti-tutorial.md")

    def test_tungsten(self):
        self.check_page("language.md")

    def test_paint(self):
        self.check_page("paint.md")

    def test_standard_modules(self):
        self.check_page("modules.md")

    def test_taking_a_kernel_elsewhere(self):
        self.check_page("porting.md")

    def test_commands(self):
        self.check_page("commands.md")

    def test_recording(self):
        self.check_page("recording.md")

    def test_seeing_inside_a_run(self):
        self.check_page("insight.md")


if __name__ == "__main__":
    unittest.main()
