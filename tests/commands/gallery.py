"""Each program of the gallery builds without a warning, and checks itself against NumPy."""

import importlib
import sys
import unittest
import warnings
import zlib
from pathlib import Path

from support import SOURCE_ROOT, CommandTest, load_module

GALLERY = SOURCE_ROOT / "docs/examples/gallery"
# Beside the sizes that each has by default.
OTHER_SIZES = {"poisson": (3, 5), "product": (5, 3), "fourier": (8, 4), "attention": (3, 5, 7, 2),
               "sparse": (5, 7, 3), "ripples": (3, 7, 4, 2)}

load_module()
sys.path.insert(0, str(GALLERY))


class Gallery(CommandTest):
    def test_every_program(self):
        self.assertEqual({path.stem for path in GALLERY.glob("*.w")}, set(OTHER_SIZES))
        warnings.simplefilter("error")
        for name, sizes in OTHER_SIZES.items():
            with self.subTest(name):
                self.assertIn(f"`{name}`", (SOURCE_ROOT / "docs/gallery.md").read_text())
                run = importlib.import_module(name).run
                self.assertGreater(min(run(), run(*sizes)), 0)

    def test_the_moving_picture(self):
        importlib.import_module("ripples").run(2, 8, 3, 4, Path("ripples.png"))
        rest, frames = Path("ripples.png").read_bytes()[8:], set()
        while rest:
            size = int.from_bytes(rest[:4], "big")
            kind, data, rest = rest[4:8], rest[8:8 + size], rest[12 + size:]
            if kind in (b"IDAT", b"fdAT"):
                frames.add(zlib.decompress(data[4 * (kind == b"fdAT"):]))
        self.assertEqual([len(frame) for frame in frames], [16 * 17] * 3)


if __name__ == "__main__":
    unittest.main()
