"""Runs kernels on random data, for the tests of the loop-nest optimiser."""

import math
import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path

CODES = {"sp": "f", "hp": "e", "xp": "h"}
ARRAY = re.compile(r"\b(sp|hp|xp) ([a-z]+)((?:\[(?:\w+=)?\d+\])+);")
IDLE_CYCLES = 50  # that end every run


class Bench:
    """Arrays with named dimensions get data; those whose names start with `out` are read back."""

    def __init__(self, declarations):
        self.declarations, self.options, self.results = declarations, [], []
        self.holder = tempfile.TemporaryDirectory()
        self.folder = Path(self.holder.name)
        draw = random.Random(1)
        for kind, name, shape in ARRAY.findall(declarations):
            if name.startswith("out"):
                self.results.append(self.folder / f"{name}.result")
                self.options += ["--out", f"{name}={name}.result"]
            if "=" not in shape:
                continue
            count = math.prod(map(int, re.findall(r"\d+", shape)))
            values = [draw.randrange(-9, 9) if kind == "xp" else draw.uniform(-1.5, 1.5)
                      for _ in range(count)]
            (self.folder / f"{name}.bin").write_bytes(struct.pack(f"<{count}{CODES[kind]}", *values))
            self.options += ["--in", f"{name}={name}.bin"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.holder.cleanup()

    def command(self, *words):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=120)
        if done.returncode:
            raise AssertionError(done.stderr)
        return done

    def run_source(self, source, *words, given=None):
        """The cycles, and the bits of the results. `given` is more data, as `--in` takes it."""
        (self.folder / "k.w").write_text(source)
        flags = [part for word in words for part in ("--toolflag", word)]
        flags += ["--in", given] if given else []
        done = self.command("tungsten", "run", "k.w", "--log", *self.options, *flags)
        cycles = int(re.search(r"^cycles=(\d+)", done.stdout + done.stderr, re.M)[1]) - IDLE_CYCLES
        return cycles, [path.read_bytes() for path in self.results]

    def run(self, code, *words, given=None):
        return self.run_source(f"{self.declarations}\n{code}", *words, given=given)

    def tuned_source(self, code):
        (self.folder / "k.w").write_text(f"{self.declarations}\n{code}")
        return self.command("carbide", "source=k.w", "emit=tungsten").stdout
