"""The programs of docs/examples/gallery, at larger sizes. Each checks its own answer."""

import importlib
import sys
import time

from harness import HERE, benchmark, run

SIZES = {
    "poisson": ("32x32 PEs, 8x8 cells each", (32, 8)),
    "product": ("32x32 PEs, 512x512 matrices", (32, 16)),
    "fourier": ("64 PEs, 256x256 points", (64, 8)),
    "attention": ("16x16 PEs, 8,192 keys", (16, 32, 64, 64)),
    "sparse": ("16x16 PEs, 262,144 entries", (16, 128, 8)),
    "ripples": ("16x16 PEs, 1,000 steps", (16, 16, 10, 100)),
}


@benchmark
def gallery():
    """The time includes building the program, and NumPy's check."""
    sys.path[:0] = [str(HERE.parents[1] / "docs/examples/gallery"),
                    run("sh", "-c", 'eval "$(tungsten env)" && printf %s "$PYTHONPATH"').split(":")[0]]
    for name, (what, sizes) in SIZES.items():
        program = importlib.import_module(name)
        start = time.perf_counter()
        cycles = program.run(*sizes)
        yield name, f"{time.perf_counter() - start:5.2f} s  {cycles:9,} cycles  {what}"
