"""Multiplies two square matrices."""

import scheelite
from common import HERE, check, from_tiles, noise, to_tiles


def run(side: int = 4, tile: int = 16) -> int:
    a, b = noise(2, side * tile, side * tile)
    with scheelite.Session(HERE / "product.paint", P=side, T=tile) as session:
        session["pe.a"], session["pe.b"] = to_tiles(a, side), to_tiles(b, side)
        cycles = session.run().cycles
        check(from_tiles(session["pe.c"], side), a.astype(float) @ b, 1e-5)
    return cycles


if __name__ == "__main__":
    print(run(), "cycles")
