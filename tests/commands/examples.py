"""The tutorial's lessons, through the make flow."""

import unittest
from pathlib import Path

from support import SOURCE_ROOT, CommandTest

EXAMPLES = SOURCE_ROOT / "docs/examples"


class Examples(CommandTest):
    def test_every_lesson_passes(self):
        for path in EXAMPLES.rglob("*"):
            name = path.relative_to(EXAMPLES)
            if path.is_file() and not any(part.startswith("test-") for part in name.parts):
                self.write({name: path.read_bytes()})
        self.command("make", "-j2", says=[f"{makefile.parent} : "
                                          for makefile in Path().glob("*/Makefile")])

    def test_the_demonstration(self):
        self.command("sh", EXAMPLES / "demo.sh", says="y = 12 24 36 48")
        self.assert_files()


if __name__ == "__main__":
    unittest.main()
