"""The commands around a run."""

from pathlib import Path

import numpy as np
from harness import (HERE, benchmark, check, get, get_command, paint_command, put_command, race, run, simulation)
from meshes import GRID_ORDER

MAKEFILE = f"""include $(FLUTEMK)
include $(TESTMK)
PAINTVARS = W H T STEPS
PAINTFLAGS = lib={HERE / "programs"}
test: blur-sim.core
"""


def milliseconds(*commands):
    return "  ".join(f"{words[0]} {race(words)[0] * 1e3:.1f} ms" for words in commands)


@benchmark
def layouts():
    for name, width, height in (("4x4 PEs", 4, 4), ("762x1172 PEs", 760, 1170)):
        cells = np.random.default_rng(2).uniform(1, 9, width * height * 16).astype("<f4")
        cells.tofile("in.bin")
        painting = paint_command(HERE / "programs/blur.paint", W=width, H=height, T=4, STEPS=1)
        figure = milliseconds(painting, put_command("cells", GRID_ORDER), ["cp", "image", "core"],
                              get_command("cells", GRID_ORDER))
        check(name, np.fromfile("out.bin", "<f4"), cells)
        yield name, figure


@benchmark
def distinct_kernels():
    Path("k.w").write_text("xp param ID;\nxp v[n=100];\ni in [0, 100) v[i] <- ID * (i & 7);\n")
    Path("k.paint").write_text("let ids = range(0 1000)\narrayplace(code(tile() 'k [ID:@id]) ids [id:ids])\n")
    figure = milliseconds(paint_command("k.paint"), simulation(), get_command("v"))
    check("kernels", get("v", "xp"), np.outer(range(1000), np.arange(100) & 7))
    yield "1000 kernels", figure


@benchmark
def make_flow():
    Path("Makefile").write_text(MAKEFILE)
    Path("blur.paint").write_text((HERE / "programs/blur.paint").read_text())
    Path("test.rc").write_text("small W=4 H=4 T=4 STEPS=10\nwafer W=760 H=1170 T=1 STEPS=1\n")
    for row in ("small", "wafer"):
        command = ["sh", "-c", f'rm -rf test-{row}; eval "$(tungsten env)" && make check TEST={row}']
        seconds, = race(command)
        check(row, ["PASS" in run(*command)], [True])
        yield f"one {row} row", f"{seconds * 1e3:.0f} ms"
