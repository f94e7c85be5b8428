"""Usage: ripples.py [PICTURE.png]   Lets two drops fall, and can write the result as an animation."""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import scheelite
from common import HERE, Array, check, from_tiles, to_tiles


def drops(size: int) -> Array:
    y, x = np.mgrid[:size, :size] / size
    first, second = (np.exp(-400 * ((x - at_x) ** 2 + (y - at_y) ** 2)) for at_x, at_y in ((0.3, 0.4), (0.7, 0.7)))
    return np.array(first - second)


def evolve(height: Array, frames: int, steps: int) -> Array:
    kept, speed = [], np.zeros_like(height)
    for _ in range(frames):
        kept.append(height)
        for _ in range(steps):
            near, far = (sum(np.roll(height, way * reach, axis) for way in (-1, 1) for axis in (0, 1))
                         for reach in (1, 2))
            speed = speed + 0.25 / 12 * (16 * near - far - 60 * height)
            height = height + speed
    return np.array(kept)


def animate(frames: Array, path: Path) -> None:
    """As an animated PNG, in grey, which a web browser plays."""
    count, size, _ = frames.shape
    shades = np.clip(128 + 600 * frames, 0, 255).astype(np.uint8)
    chunks = [b"IHDR" + struct.pack(">IIB4x", size, size, 8), b"acTL" + struct.pack(">II", count, 0)]
    for index, frame in enumerate(shades):
        pixels = zlib.compress(np.pad(frame, ((0, 0), (1, 0))).tobytes())
        chunks.append(b"fcTL" + struct.pack(">III8xHH2x", max(2 * index - 1, 0), size, size, 1, 12))
        chunks.append((b"fdAT" + struct.pack(">I", 2 * index) if index else b"IDAT") + pixels)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in [*chunks, b"IEND"]))


def run(side: int = 6, tile: int = 16, frames: int = 24, steps: int = 5, picture: Path | None = None) -> int:
    start = drops(side * tile)
    with scheelite.Session(HERE / "ripples.paint", P=side, T=tile, FRAMES=frames, STEPS=steps) as session:
        session["pe.start"] = to_tiles(start, side)
        cycles = session.run().cycles
        got = np.array([from_tiles(frame, side) for frame in np.moveaxis(session["pe.frames"], -3, 0)])
    check(got, evolve(start, frames, steps), 1e-3)
    if picture:
        animate(got, picture)
    return cycles


if __name__ == "__main__":
    print(run(picture=Path(sys.argv[1]) if sys.argv[1:] else None), "cycles")
