"""What `carbide emit=tungsten` keeps of the user's text, and `tungsten run --remarks`."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "commands"))
from support import CommandTest

KERNEL = """// Adds up the columns.
xp param N, SPARE = 3;
import sums;
xp a[N][32], out[32];
r in [0, N) c in [0, 32) a[r][c] <- r;
sum_columns(a, out); // the loop is in the module
"""
MODULE = """function sum_columns(xp m[][32], xp to[]) {
    c in [0, 32) { xp s = 0; r in [0, N) s += m[r][c]; to[c] <- s; }
}
"""


class TunedSource(CommandTest):
    def tune(self, kernel, *settings):
        self.write({"k.w": kernel, "sums.w": MODULE})
        self.command("carbide", "source=k.w", "emit=tungsten", "out=tuned.w", *settings)
        return Path("tuned.w").read_text("utf-8")

    def test_comments_stay_and_each_nest_names_its_origin(self):
        text = self.tune(KERNEL, "set=N=20")
        for part in ("// Adds up the columns.", "// the loop is in the module", "{ // sums.w:2: "):
            self.assertIn(part, text)
        Path("sums.w").unlink()
        self.command("tungsten", "run", "tuned.w", "--print", "out", says="out = " + "190 " * 31)

    def test_it_refuses_another_value_of_a_parameter(self):
        self.tune(KERNEL, "set=N=20")
        self.command("carbide", "source=tuned.w", "set=N=20", "set=SPARE=4", "out=k.yeti")
        self.command("carbide", "source=tuned.w", "set=N=21", status=1, says="tuned_for_N")

    def test_a_kernel_with_nothing_to_tune_comes_back_as_it_is(self):
        kernel = "xp param N;\nxp a[N];\ni in [0, N) a[i] <- 1;\n"
        self.assertEqual(self.tune(kernel, "set=N=20"), kernel)

    def test_a_name_that_is_hidden_at_the_loop_is_not_captured(self):
        self.tune("xp a[32][32], out[32];\nfunction at(xp r, xp c) -> xp { return a[r][c] + 1; }\n"
                  "{ xp a = 0; c in [0, 32) r in [0, 32) out[c] += at(r, c) + a; }\n")
        self.command("tungsten", "run", "tuned.w", "--print", "out", says="out = " + "32 " * 31)

    def test_a_fused_recurrence_stays_one_operation(self):
        self.tune("sp a[1] = {2}, out[20];\nsp s = 0.0;\n"
                  "i in [0, 20) { s <+- a[0] * 1.5; out[i] <- s; }\n")
        self.command("tungsten", "run", "tuned.w", "--print", "out", says="out = 3 6 9 12 15 18 21")

    def test_a_local_scalar_reaches_the_calls_that_take_it(self):
        self.tune("import math; sp t = 9.0, a[40] = {3, 12}, out[40];\n"
                  "i in [0, 40) { sp t = a[i] * 3.0; out[i] <- sqrt(t) + abs(t - 40.0) * t; }\n")
        self.command("tungsten", "run", "tuned.w", "--print", "out", says="out = 282 150 0")

    def test_both_halves_of_a_mask_come_from_its_array(self):
        self.assertIn("masks", self.tune(Path(__file__).with_name("copied_mask.w").read_text("utf-8")))
        self.command("carbide", "source=tuned.w", "out=k.yeti")

    def test_what_is_printed_fits_in_a_pe_and_says_what_that_cost(self):
        self.write({"k.w": Path(__file__).with_name("crowded.w").read_text("utf-8")})
        self.command("carbide", "source=k.w", "emit=tungsten", "out=tuned.w",
                     says="k.w:15:5: warning: this nest is not fully tuned")
        self.command("carbide", "source=tuned.w", "out=k.yeti")

    def test_an_unknown_language_is_refused(self):
        self.write({"k.w": ""})
        self.command("carbide", "source=k.w", "emit=fortran", status=2, says="the choices are")

    def test_a_run_prints_remarks(self):
        self.write({"k.w": KERNEL, "sums.w": MODULE})
        self.command("tungsten", "run", "k.w", "--set", "N=20", "--remarks",
                     says=["sums.w:2: this nest is rewritten: ", "cycles an element, limited by"])


if __name__ == "__main__":
    unittest.main()
