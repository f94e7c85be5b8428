"""The manual's lines for Neovim make it show errors, follow edits and find definitions."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from client import SOURCE_ROOT, EditorTest

SKIPPED = 77


class Neovim(EditorTest):
    def test_a_session(self):
        new, old = re.findall(r"^```lua\n(.*?)^```", (SOURCE_ROOT / "docs/editors.md").read_text("utf-8"), re.M | re.S)
        version = re.search(r"v(\d+)\.(\d+)", self.command("nvim", "--version").stdout)
        is_new = (int(version[1]), int(version[2])) >= (0, 11)
        self.write({"init.lua": new if is_new else old,
                    "session.lua": (SOURCE_ROOT / "tests/editors/neovim.lua").read_text(),
                    "k.w": "xp param N = 8;\nsp 𝛥[N], total[N];\n∀i ∈ [0, N) 𝛥[i] ← totl[i];\n"})
        home = {f"XDG_{kind}_HOME": os.getcwd() for kind in ("CONFIG", "DATA", "CACHE", "STATE")}
        done = self.command("nvim", "--headless", "-n", "-u", "init.lua", "k.w", "+luafile session.lua", "+qa!",
                            env={**self.env, **home}, stdin=subprocess.DEVNULL)
        self.assertTrue(os.path.exists("seen.json"), done.stderr)
        seen = json.loads(Path("seen.json").read_text("utf-8"))
        self.assertEqual((seen["filetype"], seen["marked"]), ("tungsten", "totl"))
        self.assertEqual(seen["defined"], [2, len("sp 𝛥[N], ".encode())])
        self.assertIn("sp[8], 16 words", seen["hover"])
        if is_new:
            self.assertIn("vector instruction", seen["hint"])


if not shutil.which("nvim"):
    sys.exit(SKIPPED)
unittest.main()
