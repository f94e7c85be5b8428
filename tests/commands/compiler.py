"""The carbide command."""

import os
import re
import resource
import unittest
from pathlib import Path

from support import CommandTest

LOOP = "xp a[n=8];\ni in [0, 8) a[i] <- a[i] + 1;\n"
CALLS = "function f() { a[0] = 1; }\nfunction g() { i in [0, a[1]) f(); }\ng();\n"


class Carbide(CommandTest):
    def compile(self, kernel, *words, **checks):
        self.write({"k.w": kernel})
        return self.command("carbide", "source=k.w", *words, **checks)

    def test_listing_goes_to_a_file_or_to_standard_output(self):
        printed = self.compile(LOOP).stdout
        self.compile(LOOP, "out=k.yeti")
        self.assertEqual(Path("k.yeti").read_text(), printed)
        self.command("yetias", "source=k.yeti", "out=k.o")

    def test_refusal_removes_the_old_listing_but_no_input(self):
        self.compile(LOOP, "out=k.yeti")
        self.write({"m.w": "xp const C = 1;\n"})
        self.compile("import m;\nnonsense;\n", "out=k.yeti", status=1)
        self.compile("import m;\nnonsense;\n", "out=m.w", status=1)
        self.compile("nonsense;\n", "out=k.w", status=1)
        self.assert_files("k.w", "m.w")

    def test_a_listing_replaces_no_source(self):
        self.write({"m.w": LOOP})
        for out in ("k.w", "m.w"):
            self.compile("import m;\n", f"out={out}", status=1, says=out)
        self.assertEqual([Path("k.w").read_text(), Path("m.w").read_text()], ["import m;\n", LOOP])

    def test_a_full_disk_leaves_the_old_listing(self):
        self.write({"k.yeti": "old"})
        self.compile(LOOP, "out=k.yeti", status=1, says="cannot write k.yeti",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)))
        self.assertEqual(Path("k.yeti").read_text(), "old")
        self.assert_files("k.w", "k.yeti")

    def test_any_path_can_be_named_in_a_listing(self):
        path = os.fsdecode(b"caf\xe9 {0}\n/k.w")
        self.write({path: "xp o[1];\nparallel { o[0] = 1; o[0] = 2; }\n"})
        self.command("carbide", f"source={path}", "out=k.yeti", "check", "remarks")
        self.command("tungsten", "run", "k.yeti", status=5, says="written at caf\ufffd {0}?/k.w:2")

    def test_bad_command_lines(self):
        self.compile(LOOP, "set=N", status=2, says="NAME=VALUE")
        self.compile(LOOP, "opt=3", status=2, says="opt")
        self.compile(LOOP, "arch=fyn", status=2, says="sdr")

    def test_each_pass_can_be_dumped(self):
        refusal = self.compile(LOOP, "dump=nothing", status=2).stderr
        dumps = {name: self.compile(LOOP, f"dump={name}").stdout
                 for name in re.search("the passes are (.*)", refusal)[1].split(", ")}
        self.assertTrue(all(dumps.values()))
        self.assertNotIn("phi", dumps["lower"])
        self.assertIn("phi", dumps["promote"])
        self.assertIn("vector add16", dumps["vectorise"])

    def test_the_checked_program_is_dumped_with_its_branches_and_channels(self):
        dump = self.compile("""xp socket tx;  xp a[n=4] = {1}, b[n=4];  xp fifo q = {.mem=b};
            iterator each = i in [0, 4) a[i];
            while (a[0] < 3) { if (a[1]) q[] <- each[]; else reset each;  tx.flip; }
            [[teardown(on)]] { a[2] = 1; }""", "set=tx=1", "dump=check").stdout
        for part in ("while ", "if ", " else ", "reset each", "flip tx", " of 4 in b", "teardown "):
            self.assertIn(part, dump)

    def test_comments_change_no_instruction(self):
        def code(*words):
            listing = self.compile(LOOP + CALLS, *words).stdout
            return [line for line in listing.split("\n") if not line.lstrip().startswith("// ")]

        self.assertEqual(code("remarks", "interleave"), code())

    def test_the_debugger_knows_constants(self):
        self.write({"k.w": "xp param N = 4; sp const HALF = 0.5; xp o[1];\n"
                    "{ xp const LAST = N - 1;\no[0] = LAST; }\n"})
        self.command("tungsten", "debug", "k.w", says=["= 4", "= 0.5", "= 3"],
                     input="break 3\nrun\nprint N\nprint HALF\nprint LAST\n")

    def test_names_that_yeti_uses(self):
        self.write({"k.w": "xp R1[1], main[1], main_bb1[1], größe[1];\n"
                    "while (R1[0] < 3) { R1[0] += 1; main[0] += R1[0]; }\n"
                    "main_bb1[0] = 1; größe[0] = main[0];\n"})
        self.command("tungsten", "run", "k.w", "--print", "größe", says="größe = 6")


if __name__ == "__main__":
    unittest.main()
