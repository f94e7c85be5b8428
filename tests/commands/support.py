"""Runs the commands as a user does, in a scratch folder whose name holds a space."""

import ctypes
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE_ROOT = Path(os.environ["SOURCE_ROOT"])
BIN = Path(shutil.which("tungsten")).parent
LIBRARY = BIN.parent / "lib/libscheelite.so"

# Adds one to each value, on a mesh of W by H.
KERNEL = "xp param N;\nsp v[n=N];\ni in [0, N) v[i] <- v[i] + 1.0;\n"
LAYOUT = "name(code(rect(0 0 W H) 'k [N:N]) 'pe)\n"

# Doubles what comes from the host at its left, and sends that back to the host at its right.
RELAY = "sp socket rx, tx;\nforever { tx[] <- rx[] * 2.0; }\n"
RELAY_LAYOUT = """let from = color(0)  let to = color(1)
paint(paint(code(tile() 'relay [rx:from tx:to]) from [L>C]) to [C>R])
"""

STUCK = "xp socket rx;\nxp v[n=1] = {5};\nv[0] <- rx[];\n"
STUCK_LAYOUT = "let c = color()\nname(paint(code(tile() 'stuck [rx:c]) c [C>C]) 'pe)\n"

# Takes far longer than any test waits.
LONG = """u32 v[n=1];
a in [0, 30000) b in [0, 30000) c in [0, 30000) { v[0] = v[0] * 3:u32 + 1:u32; }
"""


def kernel(name):
    """The text of tests/kernels/NAME.yeti."""
    return (SOURCE_ROOT / "tests/kernels" / f"{name}.yeti").read_text()


PAIR = {
    "give.yeti": kernel("give"),
    "take.yeti": kernel("take"),
    "bench.paint": """let c = color()
        hstack(paint(code(tile() 'give [DELAY:GIVE tx:c]) c [C>R])
               paint(code(tile() 'take [DELAY:TAKE rx:c]) c [L>C]))""",
}

CALLS = """xp out[n=3];
typedef struct { sp x; xp y[2]; } point;
point p[n=2];
function twice(xp v) -> xp {
    xp doubled = v + v;
    return doubled;
}
xp v = 100;
p[1].x = 1.5;
p[1].y[1] = 7;
i in [0, 3) {
    out[i] = twice(i + 1);
    v = v + 1;
}
"""


def pair_settings(give, take):
    return "bench.paint", "--set", f"GIVE={give}", "--set", f"TAKE={take}"


def environment():
    """The variables after `eval "$(tungsten env)"`, without those of the make that runs us."""
    text = subprocess.check_output(["sh", "-c", 'eval "$(tungsten env)" && env -0'], text=True)
    variables = dict(pair.split("=", 1) for pair in text.split("\0") if pair)
    for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "TEST", "MODE", "ARCH"):
        variables.pop(name, None)
    # MPI would load these to look at the hardware, and they leak.
    return dict(variables, HWLOC_PLUGINS_PATH="")


def caps(seconds=20, megabytes=2000):
    """Options for subprocess.run, or CommandTest.command, that kill a command which runs away."""
    sanitized = "-fsanitize=" in os.environ.get("CFLAGS", "")

    def apply():
        cpu = seconds * (15 if sanitized else 1)
        resource.setrlimit(resource.RLIMIT_CPU, (cpu, cpu))
        # The sanitizers reserve terabytes, so they must watch what is touched for themselves.
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    watch = f"hard_rss_limit_mb={2 * megabytes}:exitcode=99"
    return {"preexec_fn": apply, "env": dict(CommandTest.env, ASAN_OPTIONS=watch)}


def load_module():
    """A library built with ASan needs that loaded first. Python itself is not free of leaks."""
    needed = subprocess.check_output(["ldd", LIBRARY], text=True).split()
    runtime = [word for word in needed if "/libasan" in word]
    if runtime and not hasattr(ctypes.CDLL(None), "__asan_init"):
        os.execve(sys.executable, [sys.executable, *sys.argv],
                  dict(os.environ, LD_PRELOAD=runtime[0], ASAN_OPTIONS="detect_leaks=0"))
    sys.path[:0] = CommandTest.env["PYTHONPATH"].split(":")
    return __import__("scheelite")


class CommandTest(unittest.TestCase):
    env = environment()

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="scheelite test ")
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(scratch.name)

    def write(self, files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else bytes(content))

    def command(self, *words, status=0, says=(), **options):
        """Checks the exit status, and that the output holds each of `says`."""
        done = subprocess.run(words, capture_output=True, text=True, **{"env": self.env, **options})
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        for part in [says] if isinstance(says, str) else says:
            self.assertIn(part, done.stdout + done.stderr)
        return done

    def paint(self, files, *settings):
        """Builds bench.paint into `image` and `map`."""
        self.write(files)
        self.command("paint", "source=bench.paint", "image=image", "map=map",
                     *(f"set={setting}" for setting in settings))

    def paint_mesh(self, width=3, height=2, length=4):
        self.paint({"k.w": KERNEL, "bench.paint": LAYOUT},
                   f"W={width}", f"H={height}", f"N={length}")

    def paint_alone(self, kernel):
        self.paint({"k.w": kernel, "bench.paint": "name(code(tile() 'k) 'pe)"})

    def assert_files(self, *names):
        self.assertEqual(sorted(os.listdir()), sorted(names))
