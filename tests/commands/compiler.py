"""The carbide command, and both sides of each of the compiler's limits."""

import re
import unittest
from pathlib import Path

from support import CommandTest

LOOP = "xp a[n=8];\ni in [0, 8) a[i] <- a[i] + 1;\n"


def chain(depth, around="{}"):
    """Functions that call one another, `depth` deep."""
    return "xp o[1];\nfunction f1() { o[0] = 1; }\n" + "".join(
        f"function f{k + 1}() {{ {around.format(f'f{k}();')} }}\n" for k in range(1, depth)
    ) + f"f{depth}();\n"


def doubling(levels):
    return "inline function f0() {}\n" + "".join(
        f"inline function f{k + 1}() {{ f{k}(); f{k}(); }}\n" for k in range(levels)
    ) + f"f{levels}();\n"


def branches(count, body):
    return f"xp o[{count}];\nparallel {{\n" + "".join(
        body.replace("K", str(k)) + "\n" for k in range(count)) + "}\n"


def iterators(count):
    return "xp a[60], o[60];\n" + "".join(
        f"iterator w{k} = ∀i in [0, 4) a[i + {k}];\ni in [0, 4) o[i + {k}] <- w{k}[];\n"
        for k in range(count))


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

    def test_comments_change_no_instruction(self):
        def code(*words):
            listing = self.compile(chain(3, "i in [0, o[0]) {}") + LOOP, *words).stdout
            return [line for line in listing.split("\n") if not line.lstrip().startswith("// ")]

        self.assertEqual(code("remarks", "interleave"), code())

    def test_names_that_yeti_uses(self):
        self.write({"k.w": "xp R1[1], main[1], main_bb1[1], größe[1];\n"
                    "while (R1[0] < 3) { R1[0] += 1; main[0] += R1[0]; }\n"
                    "main_bb1[0] = 1; größe[0] = main[0];\n"})
        self.command("tungsten", "run", "k.w", "--print", "größe", says="größe = 6")

    def test_limits(self):
        waiting = "{ while (o[K] == 0) {} o[0] = 1; }"
        deep = "{{" * 900 + "{}" + "}}" * 900
        for within, beyond, words, limit in (
            (doubling(17), doubling(19), [], "524288"),
            (chain(200), chain(201), [], "200"),
            (chain(7, deep), chain(8, deep), [], "6000"),
            (branches(256, "o[K] = 1;"), branches(257, "o[K] = 1;"), [], "256"),
            (branches(21, waiting), branches(22, waiting), ["opt=0"], "21 tasks"),
            (iterators(44), iterators(45), [], "44"),
        ):
            with self.subTest(limit):
                self.compile(within, *words)
                self.compile(beyond, *words, status=1, says=["k.w:", limit])


if __name__ == "__main__":
    unittest.main()
