"""Multiplies a vector by a matrix whose entries lie at random."""

import numpy as np
import scheelite
from common import HERE, check, noise


def run(side: int = 4, part: int = 32, per_column: int = 4) -> int:
    size = side * side * part
    x, entries = noise(size), noise(size, per_column, seed=2)
    rows = np.random.default_rng(3).integers(size, size=entries.size)
    with scheelite.Session(HERE / "sparse.paint", P=side, N=part, K=per_column) as session:
        session["pe.x"], session["pe.entry"], session["pe.row"] = x, entries.ravel(), rows
        cycles = session.run().cycles
        check(session["pe.y"].ravel(), np.bincount(rows, (entries * x[:, None]).ravel(), size), 1e-5)
    return cycles


if __name__ == "__main__":
    print(run(), "cycles")
