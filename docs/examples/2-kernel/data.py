"""Writes the inputs, and the answer to expect, as raw 32-bit floats."""

import random
import sys
from array import array
from pathlib import Path

random.seed(1)
x, y = ([random.uniform(-1, 1) for _ in range(int(sys.argv[1]))] for _ in range(2))
Path("x.bin").write_bytes(array("f", x))
Path("y.bin").write_bytes(array("f", y))
Path("want.bin").write_bytes(array("f", (b + 2 * a for a, b in zip(x, y))))
