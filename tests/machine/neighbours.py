"""Runs small programs, alone or as a pair of neighbours."""

import os
import sys

sys.path.insert(0, os.path.join(os.environ["SOURCE_ROOT"], "tests", "commands"))
from support import CommandTest  # noqa: E402

# Two neighbours that can each send to the other.
PAIR = """let east = color(2)  let west = color(3)
hstack(name(paint(paint(code(tile() 'a [tx:east rx:west]) east [C>R]) west [R>C]) 'a)
       name(paint(paint(code(tile() 'b [tx:west rx:east]) east [L>C]) west [C>L]) 'b))"""
SOCKETS = "xp socket tx, rx;\n"


class MachineTest(CommandTest):
    def run_files(self, files, *options, status=0, says=()):
        self.write(files)
        path = next(name for name in reversed(files) if not name.endswith(".w") or len(files) == 1)
        done = self.command("tungsten", "run", path, *options, status=status, says=says)
        return done.stdout + done.stderr

    def pair(self, a, b, *options, layout=PAIR, **checks):
        return self.run_files({"a.w": SOCKETS + a, "b.w": SOCKETS + b, "k.paint": layout}, *options, **checks)
