"""The Python module, and through it libscheelite; and the examples of both."""

import os
import shlex
import signal
import sys
import threading
import unittest

import numpy as np
from support import (KERNEL, LAYOUT, LIBRARY, LONG, RELAY, RELAY_LAYOUT, SOURCE_ROOT, STUCK,
                     STUCK_LAYOUT, CommandTest, load_module)

EXAMPLES = SOURCE_ROOT / "docs/examples/embedding"

scheelite = load_module()


class Sessions(CommandTest):
    def session(self, files, **params):
        """Builds the last of the files."""
        self.write(files)
        session = scheelite.Session(list(files)[-1], **params)
        self.addCleanup(session.close)
        return session

    def mesh(self):
        return self.session({"k.w": KERNEL, "bench.paint": LAYOUT}, W=3, H=2, N=4)

    def test_it_describes_the_machine(self):
        session = self.mesh()
        self.assertEqual(session.grid, (3, 2))
        self.assertEqual(session.symbols["pe.v"], scheelite.Symbol("sp", np.dtype("f4"), (2, 3, 4)))
        self.assertTrue("pe.v" in session and "pe." not in session)
        self.assertEqual(session.free_words(), session.free_words(2, 1))
        self.assertTrue(24000 < session.free_words() < 24576)
        self.assertIn("k.w:3", session.listing)

    def test_two_machines_share_nothing(self):
        first, second = self.mesh(), self.mesh()
        values = np.arange(24, dtype=">f8").reshape(4, 3, 2).T
        first["pe.v"], second["pe.v"] = values, 7
        self.assertTrue(first.run().finished)
        np.testing.assert_array_equal(first["pe.v"], values + 1)
        np.testing.assert_array_equal(second["pe.v"], np.full((2, 3, 4), 7))

    def test_values_that_do_not_fit_change_nothing(self):
        session = self.session({"k.w": "xp v[r=2][c=3];\n"})
        for values in (40000, 0.5, np.nan, "text", 1j, 2**70, [1, 2, 3], np.ones((3, 2)),
                       [1, 1, 1, 1, 1, 2**15]):
            with self.assertRaises(scheelite.Error, msg=values):
                session["v"] = values
        self.assertFalse(session["v"].any())
        with self.assertRaisesRegex(scheelite.Error, "no symbol 'u'"):
            session["u"]

    def test_running_on_and_from_a_core(self):
        files = {"k.w": "xp v[n=1];\ni in [0, 500) { v[0] = v[0] * 3 + i; }\n"}
        whole, halted = self.session(files), self.session(files)
        self.assertFalse(halted.run(cycles=300).finished)
        halted.save("core")
        with scheelite.Session("core") as reopened:
            self.assertIn("k.w:2", reopened.listing)
            ends = {(each.run().cycles, each["v"][0]) for each in (whole, halted, reopened)}
        self.assertEqual(len(ends), 1)
        self.command("tungsten", "run", "k.w", says=f"cycles={ends.pop()[0]}\n")
        self.assertRaisesRegex(scheelite.Error, "closed", reopened.run)

    def test_failures_raise_the_usual_message(self):
        with self.assertRaisesRegex(scheelite.Error, r"bad\.w:2:1: error"):
            self.session({"bad.w": "xp a[1];\nb[0] = 1;\n"})
        stuck = self.session({"stuck.w": STUCK, "bench.paint": STUCK_LAYOUT})
        self.assertRaisesRegex(scheelite.Error, r"stuck\.w:3", stuck.run)
        self.assertFalse(stuck.run(allow_deadlock=True).finished)

    def test_ctrl_c_stops_a_run_and_keeps_the_machine(self):
        session = self.session({"k.w": LONG})
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            session.run()
        self.assertFalse(session.run(cycles=100).finished)

    def test_host_streams(self):
        with self.assertWarnsRegex(UserWarning, "hard-coded color"):
            session = self.session({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT})
        source, sink = session.stream(0, 0, "L", 0, "f4"), session.stream(0, 0, "R", 1, "f4")
        for values in ([1.5, 2], [], range(100)):
            source.write(values)
            self.assertTrue(session.run().finished)
            self.assertEqual(sink.read().tolist(), [2 * value for value in values])
        self.assertRaises(scheelite.Error, session.stream(0, 0, "L", 0, "i2").write, [40000])
        self.assertRaises(scheelite.Error, session.stream, 0, 0, "C", 0)
        self.assertRaises(scheelite.Error, self.mesh().stream, 0, 0, "R", 0)

    def test_a_sweep_ranks_the_right_variants_first(self):
        def prepare(session, params):
            session["v"] = params["N"]

        def check(session, params):
            return session["v"] == (0 if params["N"] == 8 else params["N"] + 1)

        self.write({"k.w": KERNEL})
        variants = scheelite.sweep("k.w", {"N": [20000, 800, 8, 80]}, prepare=prepare, check=check)
        self.assertEqual([(each.params["N"], each.ok) for each in variants],
                         [(80, True), (800, True), (20000, False), (8, False)])
        self.assertIn("error", variants[2].error)

    def test_a_sweep_refuses_a_grid_that_it_would_not_follow(self):
        self.write({"k.w": KERNEL})
        self.assertRaisesRegex(scheelite.Error, "N is given both", scheelite.sweep, "k.w",
                               {"N": [1]}, N=2)
        self.assertRaisesRegex(scheelite.Error, "list of values", scheelite.sweep, "k.w",
                               {"N": "12"})
        self.assertRaisesRegex(scheelite.Error, "N is given both", scheelite.Session, "k.w",
                               {"N": 1}, N=2)

    def test_arguments_are_not_cut_to_fit_c(self):
        session = self.mesh()
        for call in (lambda: session["pe.v\0x"], lambda: session.free_words(2**32),
                     lambda: session.stream(0, 0, "L", 2**32), lambda: session.run(0.5),
                     lambda: scheelite.Session("k.w", N="1\0" "000")):
            self.assertRaises(scheelite.Error, call)

    def test_booleans_and_masks(self):
        session = self.session({"k.w": "xp param P;\nxp v[n=3];\n"}, P=np.True_)
        session["v"] = np.uint8([0, 2, 255]).view(bool)
        self.assertEqual(session["v"].tolist(), [0, 1, 1])
        session["v"] = True
        self.assertEqual(session["v"].tolist(), [1, 1, 1])
        with self.assertRaisesRegex(scheelite.Error, "masked"):
            session["v"] = np.ma.array([1, 2, 3], mask=[0, 1, 0])

    def test_new_inputs_never_give_old_results(self):
        session = self.mesh()
        first = session.run()
        self.assertEqual(session.run(), first)
        session["pe.v"] = 5
        session.save("core")
        for each in (session, session, scheelite.Session("core")):
            self.assertRaisesRegex(scheelite.Error, "had finished before", each.run)
        halted = self.mesh()
        halted.run(cycles=1)
        halted["pe.v"] = 5
        self.assertTrue(halted.run().finished)

    def test_both_names_of_the_timing_mean_the_same(self):
        cycles = self.session({"k.w": KERNEL}, N=1).run().cycles
        for timing, other in (("fast", "exact"), ("exact", "fast")):
            self.session({"k.w": KERNEL}, N=1, timing=timing).save("core")
            self.assertEqual(scheelite.Session("core", timing=other).run().cycles, cycles)

    def test_a_core_keeps_wavelets_that_were_not_read(self):
        with self.assertWarns(UserWarning):
            session = self.session({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT})
        sink = session.stream(0, 0, "R", 1, "f4")
        session.stream(0, 0, "L", 0, "f4").write(range(1000))
        self.assertFalse(session.run(100).finished)
        first = sink.read()
        session.run(100)
        session.save("core")
        with scheelite.Session("core") as reopened:
            self.assertTrue(reopened.run().finished)
            rest = reopened.stream(0, 0, "R", 1, "f4").read()
        self.assertEqual([*first, *rest], list(range(0, 2000, 2)))


class Examples(CommandTest):
    def test_python(self):
        self.command(sys.executable, EXAMPLES / "sweep.py", says="fastest")

    def run_squares(self, *more):
        self.command(*shlex.split("{CC} {CFLAGS} {LDFLAGS}".format(**os.environ)), "-std=c99", *more,
                     EXAMPLES / "squares.c", "-I", SOURCE_ROOT / "runtime/host", LIBRARY,
                     f"-Wl,-rpath,{LIBRARY.parent}", "-ldl", "-pthread", "-o", "squares")
        self.command("./squares", EXAMPLES / "squares.w", says="1 4 9 16")

    def test_c(self):
        self.run_squares()

    def test_a_session_that_waited_for_another_still_reads_its_first_number(self):
        self.run_squares("-D_GNU_SOURCE", SOURCE_ROOT / "tests/unit/contended.c")

    def test_the_library_exports_only_its_interface(self):
        names = self.command("nm", "-D", "--defined-only", "-j", LIBRARY).stdout.split()
        self.assertEqual([name for name in names if not name.startswith(("scheelite_", "_"))], [])


if __name__ == "__main__":
    unittest.main()
