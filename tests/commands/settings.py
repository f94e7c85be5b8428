"""A setting takes effect as it was written, or is refused."""

import unittest

from support import CommandTest

RUN = ("tungsten", "run", "m.paint", "--print", "o")
PLACE = "code(tile() 'k [N:N])\n"


class Settings(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"k.w": "xp param N = 1;\nxp o[1];\no[0] = N;\n",
                    "own.paint": "let [M N] = 4\n"})

    def test_a_let_may_not_drop_one(self):
        for layout, place in (("let N = 4\n", "m.paint:1"),
                              ('include "own.paint"\n', "own.paint:1")):
            self.write({"m.paint": layout + PLACE})
            self.command(*RUN, "--set", "N=9", status=1, says=(place, "setting 'N'"))
            self.command("paint", "source=m.paint", "set=N=9", status=1, says=place)
            self.command(*RUN, "--set", "N=4", says="o = 4")
            self.command("paint", "source=m.paint", "set=N=")

    def test_a_let_may_build_on_one_or_shadow_it(self):
        for layout, value in (("let N = N + 1\n", 10), ("define f() { let N = 4 }\nf()\n", 9)):
            self.write({"m.paint": layout + PLACE})
            self.command(*RUN, "--set", "N=9", says=f"o = {value}")

    def test_it_is_one_value(self):
        self.write({"m.paint": PLACE, "k.yeti": "param N; xp o[n=1];\n"})
        for text in ("1 000", "1,000", "1_000", "1\u202f000", "4k", "2 let M = 3", "let M = 3"):
            for source in ("m.paint", "k.w", "k.yeti"):
                self.command("tungsten", "run", source, "--set", f"N={text}", status=1)
        self.command(*RUN, "--set", "N=2 * 5", says="o = 10")

    def test_one_for_a_kernel_must_be_passed_on(self):
        for layout in ("code(tile() 'k) (* N *)", "code(tile() 'k [N:4])"):
            self.write({"m.paint": layout})
            self.command(*RUN, "--set", "N=9", status=1,
                         says="does not pass the setting 'N' to k.w")
            self.command(*RUN, "--set", "SPARE=9", says="no use for the setting 'SPARE'")

    def test_a_misspelt_compiler_word_is_refused(self):
        self.command("tungsten", "run", "k.w", "--toolflag", "chek", status=1,
                     says="no option 'chek'")


if __name__ == "__main__":
    unittest.main()
