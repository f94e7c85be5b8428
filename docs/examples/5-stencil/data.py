"""Writes a starting mesh, and what it becomes, as raw 32-bit floats in rows."""

import sys
from array import array
from pathlib import Path

width, height, steps = map(int, sys.argv[1:])
u = {(x, y): float(x * x + 3 * y) for y in range(height) for x in range(width)}
Path("start.bin").write_bytes(array("f", u.values()))
for _ in range(steps):
    u = {(x, y): value / 2 + sum(u.get(near, 0) / 8 for near in
                                 ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)))
         for (x, y), value in u.items()}
Path("want.bin").write_bytes(array("f", u.values()))
