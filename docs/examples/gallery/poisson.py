"""Solves Poisson's equation, and applies the Laplacian to the answer to get the source back."""

import numpy as np
import scheelite
from common import HERE, check, from_tiles, noise, to_tiles


def run(side: int = 4, tile: int = 8) -> int:
    source = noise(side * tile, side * tile)
    with scheelite.Session(HERE / "poisson.paint", P=side, T=tile, MOST_STEPS=2000) as session:
        session["pe.f"] = to_tiles(source, side)
        cycles = session.run().cycles
        u = np.pad(from_tiles(session["pe.u"], side).astype(float), 1)
    check(4 * u[1:-1, 1:-1] - u[:-2, 1:-1] - u[2:, 1:-1] - u[1:-1, :-2] - u[1:-1, 2:], source, 1e-3)
    return cycles


if __name__ == "__main__":
    print(run(), "cycles")
