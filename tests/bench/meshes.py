"""Many PEs."""

from pathlib import Path

import numpy as np
from harness import (HERE, NATIVE, benchmark, check, get, paint, paint_command, pe_cycles, put, race, run,
                     simulation)

GRID_ORDER = "order=y r x c _word"


def blur(width, height, tile, steps):
    """Builds and loads it. Returns the command of the native loop that does the same."""
    paint("blur", W=width, H=height, T=tile, STEPS=steps)
    put("cells", np.random.default_rng(1).uniform(1, 9, width * height * tile**2).astype("<f4"), GRID_ORDER)
    run("cc", HERE / "peers/blur.c", *NATIVE, "-o", "native", "-lm")
    return ["./native", width * tile, height * tile, steps]


def check_blur(name):
    check(name, get("cells", "sp", GRID_ORDER), np.fromfile("peer.bin", "<f4"))


def rate(seconds):
    return f"{pe_cycles() / seconds / 1e6:6.0f} M PE-cycles/s"


@benchmark
def stencils():
    blur(32, 32, 1, 4000)
    run("c++", "-std=c++17", HERE / "peers/blur.cpp", *NATIVE, "-o", "model", "-lsystemc")
    own, peer = race(simulation(), ["./model", 32, 4000])
    check_blur("one cell")
    yield "32x32 PEs, one cell each", f"{rate(own)}  {peer / own:5.2f}x a SystemC model"
    for tile, steps in ((4, 3000), (16, 2000), (40, 400)):
        own, peer = race(simulation(), blur(32, 32, tile, steps))
        check_blur("tiles")
        yield f"32x32 PEs, {tile}x{tile} cells each", f"{rate(own)}  {peer / own:5.2f}x native C"


@benchmark
def threads():
    run(*blur(64, 64, 8, 500))
    one, two, many = race(*(simulation(f"threads={count}") for count in (1, 2, 64)))
    check_blur("threads")
    yield "64x64 PEs, 2 threads", f"{one / two:5.2f}x one thread"
    yield "64x64 PEs, 64 threads", f"{one / many:5.2f}x one thread"


@benchmark
def whole_wafer():
    blur(32, 32, 2, 5000)
    small = race(simulation())[0] / (32 * 32 * 5000)
    run(*blur(760, 1170, 2, 100))
    seconds, = race(["/usr/bin/time", "-o", "peak", "-f", "%M", *simulation()], rounds=2)
    check_blur("wafer")
    yield "762x1172 PEs, 100 steps", (
        f"{rate(seconds)}  {seconds:.1f} s, {seconds / (760 * 1170 * 100) / small:.2f}x the time a PE-step of 32x32, "
        f"{int(Path('peak').read_text()) >> 10} MB, core {Path('core').stat().st_size >> 20} MB")


@benchmark
def systolic():
    for side, steps in ((32, 8000), (128, 2000)):
        paint("systolic", SIDE=side, STEPS=steps)
        seconds, = race(simulation())
        check("systolic", get("product", "sp", "order=y x n _word"), np.tile(3.5 * steps * np.arange(side), side))
        yield f"{side}x{side} PEs", f"{rate(seconds)}  {seconds / (side**2 * steps) * 1e9:5.2f} ns a PE-step"


# Rows of 64 PEs. A source sends ROUNDS batches of 64 values along each, and a sink adds them up.
SOURCE = "u32 v[n=64];\ni in [0, 64) v[i] <- (u32)i;\nr in [0, ROUNDS) { i in [0, 64) tx[] <- v[i]; %s }"
SINK = "u32 v[n=64];\nr in [0, ROUNDS) i in [0, 64) v[i] <- v[i] + rx[];"
RELAYED = "paint(paint(r a [LXC]) b [CXR])"
PATTERNS = {
    # Between source and sink: the kernel, its routes, the batches sent, and what the sink gets of each.
    "wire": ("", "paint(r b [L>R])", 20000, 0),
    "pipeline of copies": ("i in [0, ∞) tx[] <- rx[];", RELAYED, 1000, 0),
    "reduction, by vectors": ("u32 own[n=64] = {1};\nr in [0, ROUNDS) i in [0, 64) tx[] <- rx[] + own[i];",
                              RELAYED, 1000, np.eye(1, 64, dtype=int)[0] * 62),
    "reduction, by scalars": ("forever { u32 v = rx[]; if (v < 100000) v += 1; tx[] <- v; }", RELAYED, 500, 62),
    "pipeline of FIFOs": ("u32 store[n=100];\nu32 fifo held = {.mem=store};\n"
                          "i in [0, ∞) held[] <- rx[];\ni in [0, ∞) tx[] <- held[];", RELAYED, 500, 0),
    "broadcast": (SINK, "paint(paint(r a [LXC]) b [L>R])", 200, 0),
    "switches": ("", "paint(r b [L>R; L>R; ring])", 200, 0),
    "rewritten routes": ("xp route[1] address(0x7c01);\nroute[0] <- 0x02;", "r", 200, 0),
}


@benchmark
def traffic():
    for name, (kernel, routes, rounds, added) in PATTERNS.items():
        advance = "tx[] <- control(NEXT);" if name == "switches" else ""
        head = "xp param ROUNDS;\nu32 socket rx, tx;\nwv const NEXT = {0, 0x0140};\n"
        for stem, text in (("source", SOURCE % advance), ("middle", kernel), ("sink", SINK)):
            Path(f"{stem}.w").write_text(head + text + "\n")
        Path("rows.paint").write_text(f"""let a = color(0)  let b = color(1)
            define with(r kernel) {{ code(r kernel [ROUNDS:{rounds} rx:a tx:a]) }}
            let r = with(rect(1 0 62 16) 'middle)
            colorpair(union(paint(with(rect(0 0 1 16) 'source) b [CXR]) {routes}
                            name(paint(with(rect(63 0 1 16) 'sink) a [LXC]) 'sink)) a b)""")
        run(*paint_command("rows.paint"))
        seconds, = race(simulation())
        check(name, get("sink.v", "u32"), np.tile(rounds * (np.arange(64) + added), 16))
        yield name, f"{rate(seconds)}  {seconds / (rounds * 64 * 63 * 16) * 1e9:5.2f} ns a wavelet and hop"


@benchmark
def messages():
    paint("mail", SIDE=16, ROUNDS=300)
    seconds, = race(simulation())
    check("messages", get("total", "u32"), [300 * 28] * 256)
    hops = 300 * 9 * sum(abs(15 - 2 * x) + abs(15 - 2 * y) + 1 for x in range(16) for y in range(16))
    yield "16x16 PEs, to the opposite PE", f"{rate(seconds)}  {seconds / hops * 1e9:5.2f} ns a wavelet and hop"
