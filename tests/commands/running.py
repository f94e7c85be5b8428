"""simfabric and `tungsten run`."""

import json
import os
import pty
import re
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
from support import KERNEL, LONG, RELAY, RELAY_LAYOUT, STUCK, STUCK_LAYOUT, CommandTest

SIMULATE = ("simfabric", "elf=image", "core=core")


def cycles_in(log):
    return int(re.search(r"cycles=(\d+)", log.stdout)[1])


class Simfabric(CommandTest):
    def test_the_log_and_statistics_of_a_clean_run(self):
        self.paint_mesh()
        log = self.command(*SIMULATE, "json=0", "cycles=5000", says=(
            "Stopped due to idleness", "\n50 cycles since an instruction was executed",
            "All router state is clean."))
        self.assertIn(f"@{cycles_in(log)} No data movement in the last 50 cycles", log.stdout)
        self.assertNotRegex(log.stdout, "orphan|outside|copying")
        self.assertEqual(log.stderr, "")
        stats = json.loads(Path("sim_stats.json").read_text())
        self.assertEqual([stats[key] for key in ("cycle_count", "fabric_x", "fabric_y")],
                         [cycles_in(log), 3, 2])
        self.assertEqual(json.loads(Path("simconfig.json").read_text())["cycles"], 5000)

    def test_a_capped_run_goes_on_from_its_core(self):
        self.paint_alone("xp v[n=1];\ni in [0, 500) { v[0] = v[0] * 3 + i; }\n")
        whole = cycles_in(self.command(*SIMULATE))
        self.command(*SIMULATE, "core=half", "cycles=300", status=4, says="k.w:2")
        self.assertEqual(cycles_in(self.command("simfabric", "elf=half", "core=rest")), whole)
        values = [self.command("miget", f"image={name}", "map=map", "symbol=pe.v").stdout
                  for name in ("core", "rest")]
        self.assertEqual(*values)

    def test_a_deadlock_fails_unless_allowed_and_leaves_a_core(self):
        self.paint({"stuck.w": STUCK, "bench.paint": STUCK_LAYOUT})
        self.command(*SIMULATE, status=3, says="stuck.w:3")
        self.command("miget", "image=core", "map=map", "symbol=pe.v", says="5\n")
        self.command(*SIMULATE, "allow=deadlock", says="stuck.w:3")

    def test_bad_command_lines(self):
        for term in ("timing=slow", "cycles=-1", "threads=x", "allow=fault", "feed=0,0,C,0:f",
                     "collect=0,0,R,24:f", "feed=0,0,L,0"):
            self.command(*SIMULATE, term, status=2, says=term)

    def test_progress_on_a_terminal_and_a_core_after_ctrl_c(self):
        self.paint_alone(LONG)
        screen, terminal = pty.openpty()
        with subprocess.Popen(SIMULATE, stdout=subprocess.DEVNULL, stderr=terminal) as child:
            os.close(terminal)
            shown = os.read(screen, 1000)
            child.send_signal(signal.SIGINT)
        os.close(screen)
        self.assertIn(b"cycle ", shown)
        self.assertEqual(child.returncode, 130)
        self.command("simfabric", "elf=core", "cycles=10", status=4)

    def test_host_streams(self):
        self.paint({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT})
        values = np.arange(1000, dtype=np.float32)
        np.save("in.npy", values)
        self.write({"in.bin": values.tobytes(), "odd.bin": bytes(6)})
        for name in ("in.bin", "in.npy"):
            self.command(*SIMULATE, f"feed=0,0,L,0:{name}", "collect=0,0,R,1:out.bin", says="clean")
            self.assertEqual(Path("out.bin").read_bytes(), (2 * values).tobytes())
        self.command(*SIMULATE, "feed=0,0,L,0:in.bin", says="outside the fabric: 1000")
        self.command(*SIMULATE, "feed=0,0,L,0:odd.bin", "collect=0,0,R,1:out.bin", status=1)
        self.assertFalse(Path("out.bin").exists())

    def test_wavelets_that_never_entered_are_orphans_too(self):
        self.paint({"relay.w": "xp socket rx, tx;\ni in [0, 10) tx[] <- rx[];\n", "bench.paint": RELAY_LAYOUT})
        self.write({"in.bin": bytes(4 * 1000)})
        self.command(*SIMULATE, "feed=0,0,L,0:in.bin", "collect=0,0,R,1:out.bin", says="left as orphans: 990\n")


class TungstenRun(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"k.w": KERNEL, "grid.w": "sp f[r=2][c=3];\nxp whole[n=2];\n"})

    def test_lists_in_and_values_out(self):
        done = self.command("tungsten", "run", "k.w", "--set", "N=3", "--in=v=-1,0.5,1e10",
                            "--print", "v")
        self.assertEqual((done.stdout, done.stderr), ("v = 0 1.5 1e+10\n", ""))
        self.assert_files("k.w", "grid.w")

    def test_what_is_printed_can_be_given_back(self):
        numbers = " ".join(map(str, range(-5000, 5000)))
        self.write({"k.w": "xp v[n=10000];\n"})
        done = self.command("tungsten", "run", "k.w", "--in", f"v={numbers}", "--print", "v")
        self.assertEqual(done.stdout, f"v = {numbers}\n")

    def test_an_image_cannot_be_built_again(self):
        self.paint_mesh()
        for words in (["--check"], ["--set", "N=2"], ["--toolflag", "opt=0"]):
            self.command("tungsten", "run", "image", *words, status=1, says="already built")
        self.command("tungsten", "run", "image", "--print", "pe", status=1, says="mean 'pe.v'")

    def test_with_nothing_asked_for_it_prints_the_log(self):
        self.command("tungsten", "run", "grid.w", says="cycles=")

    def test_npy_of_any_dtype_order_byte_order_and_version(self):
        values = np.arange(6).reshape(2, 3)
        for form in ("?", "i1", "u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8", ">f2", "<f4", ">f8"):
            for order, version in (("C", 1), ("F", 2), ("C", 3)):
                given = values.astype(form, order=order)
                with open("in.npy", "wb") as file:
                    np.lib.format.write_array(file, given, (version, 0))
                self.command("tungsten", "run", "grid.w", "--in", "f=in.npy", "--out", "f=out.npy")
                np.testing.assert_array_equal(np.load("out.npy"), given.astype(np.float32))
        self.assertEqual(np.load("out.npy").dtype, np.float32)

    def test_npy_refusals_give_the_cause(self):
        for array, cause in ((np.zeros((3, 2)), "shape (3, 2), but f has shape (2, 3)"),
                             (np.zeros(6, complex), "complex"), (np.array(list("abcdef")), "strings"),
                             (np.zeros(6, "i2,i2"), "records"), (np.full(6, 1e300), "1e+300")):
            np.save("in.npy", array)
            self.command("tungsten", "run", "grid.w", "--in", "f=in.npy", status=1,
                         says=("in.npy", cause))
        self.write({"in.npy": Path("in.npy").read_bytes()[:-1]})
        self.command("tungsten", "run", "grid.w", "--in", "f=in.npy", status=1, says="damaged")

    def test_mistakes(self):
        for words, status, part in ((("--in", "whole=1,40000"), 1, "'40000' does not fit"),
                                    (("--in", "whole=1"), 1, "takes 2 values"),
                                    (("--in", "whole=none.bin"), 1, "none.bin"),
                                    (("--print", "hole"), 1, "did you mean 'whole'"),
                                    (("--in", "whole"), 2, "--in whole"),
                                    (("--prnt", "f"), 2, "did you mean '--print'"),
                                    (("--cycles",), 2, "takes N"), (("k.w",), 2, "k.w")):
            self.command("tungsten", "run", "grid.w", *words, status=status, says=part)


if __name__ == "__main__":
    unittest.main()
