"""The tutorial's lessons, through the make flow."""

import re
import subprocess
import unittest
from pathlib import Path

from support import SOURCE_ROOT, CommandTest

EXAMPLES = SOURCE_ROOT / "docs/examples"


def pattern(quoted):
    """Three dots stand for anything."""
    return re.compile(".*".join(re.escape(part.strip()) for part in quoted.split("...")), re.S)


class Examples(CommandTest):
    def test_every_lesson_passes(self):
        for path in EXAMPLES.rglob("*"):
            name = path.relative_to(EXAMPLES)
            if path.is_file() and not any(part.startswith("test-") for part in name.parts):
                self.write({name: path.read_bytes()})
        self.command("make", "-j2", says=[f"{makefile.parent} : "
                                          for makefile in Path().glob("*/Makefile")])

    def test_the_tutorial_quotes_its_lessons_truly(self):
        lessons = (SOURCE_ROOT / "docs/tutorial.md").read_text().split("\n## ")[1:]
        self.assertEqual(len(lessons), len(list(EXAMPLES.glob("*/Makefile"))))
        for number, lesson in enumerate(lessons, 1):
            folder, = EXAMPLES.glob(f"{number}-*")
            sources = "".join(path.read_text() for path in folder.glob("*.*") if path.is_file())
            for quoted in re.findall(r"```(?:tungsten|paint)\n(.*?)```", lesson, re.S):
                self.assertRegex(sources, pattern(quoted))
            for command, shown in re.findall(r"```console\n\$ (.*?)\n(.*?)```", lesson, re.S):
                done = subprocess.run(command, shell=True, cwd=folder, text=True,
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                self.assertRegex(done.stdout, pattern(shown))

    def test_the_demonstration(self):
        self.command("sh", EXAMPLES / "demo.sh", says="y = 12 24 36 48")
        self.assert_files()


if __name__ == "__main__":
    unittest.main()
