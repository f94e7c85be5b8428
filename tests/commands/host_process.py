"""The library in a process that is not its own: foreign state, other threads, signals and exit."""

import ctypes
import locale
import os
import platform
import shlex
import shutil
import sys
import unittest
from pathlib import Path

import numpy as np
from support import KERNEL, LAYOUT, LONG, CommandTest, load_module

scheelite = load_module()

# The constants are folded when it is built, and the rest is rounded when it is loaded and run.
FLOATS = """sp param P;
sp socket rx;
sp a[n=3], q[n=9];
hp h[n=3];
sp tiny = 1.2e-38, three = 3.0;
i in [0, 3) q[i] <- a[i] / 3.0;
q[3] = P; q[4] = tiny / three; q[5] = 1.0 / three; q[6] = 1e30 * 1e-30; q[7] = a[0] / (a[1] - a[1]);
q[8] = rx[];
"""
FLOATS_LAYOUT = "let c = color(0)\npaint(code(tile() 'k [P:(P / 3.0) rx:c]) c [L>C])\n"

STATE = """#include <xmmintrin.h>
unsigned get(void) { return _mm_getcsr(); }
void set(unsigned state) { _mm_setcsr(state); }
"""
DEFAULT, FLUSH, UPWARD, TO_ZERO = 0x1f80, 0x8040, 0x4000, 0x6000
TRAPS, FLAGS, INEXACT = 0x0680, 0x3f, 0x20


class ForeignState(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"k.w": FLOATS, "bench.paint": FLOATS_LAYOUT})

    def results(self, call=lambda function, *arguments,
                **keywords: function(*arguments, **keywords)):
        """Everything that a session gives. Each use of the library goes through `call`."""
        given = np.array([0.1, 1.2e-38, 1e-40])
        with self.assertWarns(UserWarning):
            session = call(scheelite.Session, "bench.paint", P="0.1")
        call(session.__setitem__, "a", given)
        call(session.__setitem__, "h", given)
        call(session.stream(0, 0, "L", 0, "f4").write, given[2:])
        call(session.run)
        call(session.save, "core")
        with self.assertRaises(scheelite.Error) as refusal:
            call(session.__setitem__, "h", np.full(3, 70000.5))
        core = Path("core").read_bytes()
        return session["q"].tobytes(), session.listing, core, str(refusal.exception)

    @unittest.skipUnless(platform.machine() == "x86_64", "it sets the x86 control register")
    def test_floating_point_state_is_neither_heeded_nor_changed(self):
        self.write({"state.c": STATE})
        self.command(*shlex.split(os.environ["CC"]), "-shared", "-fPIC", "state.c", "-o",
                     "state.so")
        register = ctypes.CDLL("./state.so")
        wanted = self.results()
        for state in (DEFAULT, DEFAULT | FLUSH, DEFAULT | UPWARD, DEFAULT | TO_ZERO | FLAGS,
                      DEFAULT & ~TRAPS):
            def call(function, *arguments, **keywords):
                register.set(state)
                try:
                    return function(*arguments, **keywords)
                finally:
                    after = register.get()
                    register.set(DEFAULT)
                    # NumPy clears flags, and Python's own arithmetic may be inexact.
                    self.assertEqual(after & ~FLAGS, state & ~FLAGS)
                    self.assertEqual(after & ~state & ~INEXACT, 0)

            self.assertEqual(self.results(call), wanted, hex(state))

    def test_a_decimal_comma_changes_nothing(self):
        if not shutil.which("localedef") or os.system("localedef -i de_DE -f UTF-8 ./de 2>/dev/null"):
            self.skipTest("no locale can be made")
        wanted = self.results()
        os.environ["LOCPATH"] = os.getcwd()
        self.addCleanup(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        locale.setlocale(locale.LC_ALL, "de")
        self.assertEqual(self.results(), wanted)
        self.assertEqual(locale.localeconv()["decimal_point"], ",")

    def test_the_range_of_mpfr_is_neither_heeded_nor_changed(self):
        mpfr = ctypes.CDLL("libmpfr.so.6")
        mpfr.mpfr_get_emax.restype, mpfr.mpfr_set_emax.argtypes = ctypes.c_long, [ctypes.c_long]
        wanted = self.results()
        self.addCleanup(mpfr.mpfr_set_emax, mpfr.mpfr_get_emax())
        mpfr.mpfr_set_emax(16)
        self.assertEqual(self.results(), wanted)
        self.assertEqual(mpfr.mpfr_get_emax(), 16)


PRELUDE = """import atexit, os, signal, threading, time, scheelite
signal.signal(signal.SIGINT, signal.default_int_handler)

def running(daemon=False):
    session = scheelite.Session("long.w")
    def work():
        try:
            assert not session.run().finished
        except scheelite.Error as error:
            assert "closed" in str(error)
    thread = threading.Thread(target=work, daemon=daemon)
    thread.start()
    time.sleep(0.01)
    return session, thread
"""


class Lifetimes(CommandTest):
    def script(self, text):
        self.write({"long.w": LONG})
        kept = {name: os.environ[name] for name in ("LD_PRELOAD",
                                                    "ASAN_OPTIONS") if name in os.environ}
        done = self.command(sys.executable, "-c", PRELUDE + text, timeout=300,
                            env=dict(self.env, MALLOC_PERTURB_="165", **kept))
        self.assertEqual(done.stderr, "")

    def test_closing_stops_a_run(self):
        self.script("""
for _ in range(20):
    session, thread = running()
    session.close()
    thread.join()
""")

    def test_the_script_may_end_during_a_run(self):
        self.script("atexit.register(time.sleep, 0.1)\nrunning(daemon=True)")

    def test_a_run_may_begin_as_the_script_ends(self):
        self.script("atexit.register(scheelite.Session('long.w').run, 100)")

    def test_ctrl_c_may_come_again_and_again(self):
        self.script("""
def press():
    time.sleep(0.01)
    for _ in range(3):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.00001)

def raise_in_the_library(number, frame):
    while frame and frame.f_code.co_name != "run":
        frame = frame.f_back
    if frame:
        raise KeyboardInterrupt

signal.signal(signal.SIGINT, raise_in_the_library)
for _ in range(20):
    with scheelite.Session("long.w") as session:
        presser = threading.Thread(target=press)
        presser.start()
        try:
            session.run(10**9)
        except KeyboardInterrupt:
            pass
    presser.join()
""")

    def test_a_signal_handler_may_close_the_session(self):
        self.script("""
session = scheelite.Session("long.w")
signal.signal(signal.SIGALRM, lambda *_: session.close())
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    assert not session.run().finished
except scheelite.Error as error:
    assert "closed" in str(error)
""")

    def test_threads_take_turns(self):
        self.script("""
session = scheelite.Session("long.w")
threads = [threading.Thread(target=lambda: [(session.run(1000), session["v"], session.listing)
                                            for _ in range(100)]) for _ in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
alone = scheelite.Session("long.w")
assert (alone.run(400000).cycles, alone["v"]) == (session.run(0).cycles, session["v"])
""")

    def test_a_run_needs_no_thread(self):
        self.script("threading.stack_size(2**46)\n"
                    "assert scheelite.Session('long.w').run(100).cycles == 100")

    def test_a_loaded_image_may_be_overwritten(self):
        self.paint({"k.w": KERNEL, "bench.paint": LAYOUT}, "W=30", "H=20", "N=4")
        whole = Path("image").read_bytes()
        for replacement in (b"", bytes(len(whole))):
            self.write({"image": whole})
            with scheelite.Session("image") as session:
                self.write({"image": replacement})
                session.run()
                session.save("core")
            self.assertTrue((scheelite.Session("core")["pe.v"] == 1).all())


if __name__ == "__main__":
    unittest.main()
