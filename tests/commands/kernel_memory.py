"""What shares a PE's memory: joined kernels, pinned data, and what must fit around it."""

import random
import re
import subprocess
import unittest

from support import CommandTest

MEMORY_WORDS = 24576


class JoinedKernels(CommandTest):
    def join(self, first, second, *words, **checks):
        self.write({"k.w": first, "other.w": second,
                    "u.paint": "let c = color()\n"
                               "codeunion(paint(code(tile() 'k [s:c]) c [C>C]) 'other)\n"})
        return self.command("tungsten", "run", "u.paint", *words, **checks)

    def test_declarations_that_disagree_are_refused(self):
        record = "struct p { xp a, b; } v = "
        for first, second, says in (
            ("xp const t[2] = {1, 2};", "xp const t[2] = {1, 3};", "other initial values"),
            ("xp t[2] = {1};", "xp t[2] = {1, 2};", "other initial values"),
            ("xp t address(8) = 1;", "xp t address(8) = 2;", "other initial values"),
            (record + "{1, 2};", record + "{1, 3};", "other initial values"),
            ("xp a[2] address(8) = {1, 2};", "xp b[2] address(9) = {3};", "other initial values"),
            ("xp const t[2] = {1, 2};", "xp t[2]; t[0] = 5;", "is a constant table"),
            ("xp t[2]; t[0] = 5;", "xp const t[2] = {1, 2};", "is a constant table"),
            ("xp t[2] address(8);", "xp t[2] address(16);", "another address"),
            ("xp t[2];", "xp t[2] address(16);", "another address"),
            ("", "xp socket s [[iq=2]];", "another queue"),
        ):
            with self.subTest(second):
                self.join(f"xp socket s [[iq=1]]; {first}\n", second, status=1, says=says)

    def test_declarations_that_agree_are_shared(self):
        self.join("xp socket s; xp const t[2] = {1, 2}; struct p { xp a, b; } v;\n"
                  "xp o[2] address(64); o[0] = t[0] + v.b;\n",
                  "xp const t[2] = {1, 2}; struct q { xp a, b; } v = {0, 10};\n"
                  "xp o[2] address(64); o[1] = t[1];\n", "--print=o", says="o = 11 2")


class Fitting(CommandTest):
    def fits(self, kernel, *words):
        self.write({"k.w": kernel})
        return not subprocess.run(["carbide", "source=k.w", *words], env=self.env,
                                  capture_output=True).returncode

    def test_what_fits_unoptimised_fits(self):
        body = ("sp a[40], b[40], c[40], d[40];\n"
                "i in [0, 40) a[i] <- a[i] * b[i] + c[i] * d[i] + a[i] * d[i];\n")
        least, most = 1, MEMORY_WORDS
        while most - least > 1:
            middle = (least + most) // 2
            fits = self.fits(f"xp filler[{middle}];\n{body}", "opt=0")
            least, most = (middle, most) if fits else (least, middle)
        self.write({"k.w": f"xp filler[{least}];\n{body}"})
        self.command("tungsten", "run", "k.w", "--in=a=2" + ",2" * 39, "--in=b=3" + ",3" * 39,
                     "--print=a", says=("a = 6 ", "only as it is compiled at opt=0"))

    def test_a_layout_tells_why_a_kernel_does_not_fit(self):
        self.write({"k.w": "sp big[9000], bigger[9001];\n"})
        self.command("tungsten", "run", "k.w", status=1, says=("does not fit in memory", "bigger"))

    def test_a_full_memory_is_put_together_again(self):
        """Memory is cut into pieces, some are pinned, and the rest are declared in any order."""
        for seed in range(20):
            draw = random.Random(seed)
            cuts = sorted(draw.sample(range(3, MEMORY_WORDS), draw.randint(5, 16)))
            lines = []
            for first, end in zip([2, *cuts], [*cuts, MEMORY_WORDS]):
                wide = first % 2 == end % 2 == 0
                pin = f" address({first})" if draw.random() < 0.25 else ""
                lines.append(f"{'sp' if wide else 'xp'} a{first}[{(end - first) >> wide}]{pin};\n")
            draw.shuffle(lines)
            self.write({"k.w": "".join(lines), "k.yeti": "".join(lines) + "term;\n"})
            self.command("carbide", "source=k.w", "out=compiled.yeti")
            for source in ("compiled.yeti", "k.yeti"):
                with self.subTest(seed=seed, source=source):
                    self.command("yetias", f"source={source}", "out=k.o")
                    self.assert_apart(self.command("yetias", "disassemble", "source=k.o").stdout)

    def assert_apart(self, listing):
        found = re.findall(r"^(\w+) a\d+\[(\d+)\] address\((\w+)\)", listing, re.M)
        spans = [(int(at, 0), int(count) << (kind == "sp")) for kind, count, at in found]
        spans.append((int(re.search(r"^origin (\w+);", listing, re.M)[1], 0), 2))
        end = 0
        for first, words in sorted(spans):
            self.assertEqual(first, end)
            end += words
        self.assertEqual(end, MEMORY_WORDS)

    def test_the_assembler_refuses_initial_values_that_clash(self):
        self.write({"k.yeti": "xp a[4] = {1};\nxp b[1] address(a + 2) = {2};\nterm;\n"})
        self.command("yetias", "source=k.yeti", "out=k.o", status=1,
                     says=("k.yeti:2", "another initial value"))


class Checks(CommandTest):
    def cycles(self, kernel):
        self.write({"k.w": kernel})
        done = self.command("tungsten", "run", "k.w", "--in=n=10", "--log")
        return int(re.search(r"cycles=(\d+)", done.stdout + done.stderr)[1])

    def test_a_checked_bound_takes_no_longer_than_a_cast_one(self):
        for kind in ("u16", "s32", "u32"):
            for loop in ("j in [0, 20) { o[0] += j; i in [0, CAST n[0]) if (a[i] > j) o[1] += 1; }",
                         "j in [0, 20) { KIND m = n[0] + j; i in [0, CAST m) a[i] += 1; }",
                         "r in [0, CAST n[0]) c in [0, CAST n[0]) grid[r][c] <- 1;"):
                kernel = f"KIND n[1]; xp a[99], grid[20][20], o[2];\n{loop}\n".replace("KIND", kind)
                with self.subTest(kernel):
                    self.assertLessEqual(self.cycles(kernel.replace("CAST", "")),
                                         self.cycles(kernel.replace("CAST", "(xp)")))


if __name__ == "__main__":
    unittest.main()
