"""Scalar and vector code on one PE."""

from pathlib import Path

import numpy as np
from harness import DTYPES, HERE, NATIVE, benchmark, check, get, place, put, race, run, simulation

C_TYPES = {"xp": "short", "u16": "unsigned short", "s32": "int", "u32": "unsigned", "hp": "_Float16",
           "ep": "float", "sp": "float"}
LENGTH = 2400

# The type, the elements in one pass, a pass in Tungsten, and the same in C.
DENSE = "for (int i = 0; i < 2400; i++) "
LOOPS = {
    "xp add": ("xp", 2400, "i in [0, 2400) y[i] <- y[i] + x[i];", DENSE + "y[i] += x[i];"),
    "u16 shift": ("u16", 2400, "i in [0, 2400) y[i] <- x[i] >> 2;", DENSE + "y[i] = x[i] >> 2;"),
    "u32 exclusive or": ("u32", 2400, "i in [0, 2400) y[i] <- y[i] ^ x[i];", DENSE + "y[i] ^= x[i];"),
    "s32 multiply": ("s32", 2400, "i in [0, 2400) y[i] <- x[i] * x[i];", DENSE + "y[i] = x[i] * x[i];"),
    "sp multiply-add": ("sp", 2400, "i in [0, 2400) y[i] <+- x[i] * 0.3;",
                        DENSE + "y[i] = fmaf(x[i], 0.3f, y[i]);"),
    "sp divide": ("sp", 2400, "i in [0, 2400) y[i] <- 3.0 / x[i];", DENSE + "y[i] = 3.0f / x[i];"),
    "hp multiply": ("hp", 2400, "i in [0, 2400) y[i] <- x[i] * x[i];", DENSE + "y[i] = x[i] * x[i];"),
    "hp multiply-add": ("hp", 4800, "i in [0, 2400) y[i] <+- x[i] * 2.0; i in [0, 2400) y[i] <+- x[i] * -2.0;",
                        DENSE + "y[i] = fmaf(x[i], 2, y[i]); BARRIER; " + DENSE + "y[i] = fmaf(x[i], -2, y[i]);"),
    "ep multiply": ("ep", 2400, "i in [0, 2400) y[i] <- x[i] * x[i];", DENSE + "y[i] = x[i] * x[i];"),
    "sp to xp and back": ("sp", 2400, "i in [0, 2400) y[i] <- (sp)(xp)x[i];", DENSE + "y[i] = (short)rintf(x[i]);"),
    "sp, stride 3": ("sp", 800, "i in [0, 800) y[3 * i] <- y[3 * i] + x[i];",
                     "for (int i = 0; i < 800; i++) y[3 * i] += x[i];"),
    "sp, 40 rows of 50": ("sp", 2000, "r in [0, 40) i in [0, 50) y[60 * r + i] <+- x[60 * r + i + 1];",
                          "for (int r = 0; r < 40; r++) for (int i = 0; i < 50; i++) y[60 * r + i] += x[60 * r + i + 1];"),
    "sp, rows at run-time offsets": ("sp", 2000, "r in [0, 40) { xp at = (r * 7) % 40 * 60; i in [0, 50) y[at + i] <+- x[i]; }",
                                     "for (int r = 0; r < 40; r++) for (int i = 0; i < 50; i++) y[r * 7 % 40 * 60 + i] += x[i];"),
    "sp, 3 elements": ("sp", 6, "i in [0, 3) y[i] <+- x[i]; i in [0, 3) y[i + 8] <+- x[i + 4];",
                       "for (int i = 0; i < 3; i++) y[i] += x[i], y[i + 8] += x[i + 4];"),
    "sp, two statements": ("sp", 4800, "i in [0, 2400) y[i] <- y[i] - x[i]; i in [0, 2400) y[i] <- y[i] * 0.7;",
                           DENSE + "y[i] -= x[i];" + DENSE + "y[i] *= 0.7f;"),
    "sp, three-point mean": ("sp", 2398, "i in [0, 2398) y[i] <- (x[i] + x[i + 1] + x[i + 2]) * 0.33;",
                             "for (int i = 0; i < 2398; i++) y[i] = (x[i] + x[i + 1] + x[i + 2]) * 0.33f;"),
    "sp, with a temporary": ("sp", 2400, "i in [0, 2400) y[i] <- 0.3 * x[i] + 0.6 * y[i];",
                             DENSE + "y[i] = 0.3f * x[i] + 0.6f * y[i];"),
    "sp, 32x32 matrix product": (
        "sp", 32768, "r in [0, 32) k in [0, 32) i in [0, 32) y[32 * r + i] <+- x[32 * r + k] * x[1024 + 32 * k + i];",
        "for (int r = 0; r < 32; r++) for (int k = 0; k < 32; k++) for (int i = 0; i < 32; i++) "
        "y[32 * r + i] = fmaf(x[32 * r + k], x[1024 + 32 * k + i], y[32 * r + i]);"),
    "sp, a triangle of rows": ("sp", 1128, "r in [1, 48) i in [0, r) y[48 * r + i] <+- x[i];",
                               "for (int r = 1; r < 48; r++) for (int i = 0; i < r; i++) y[48 * r + i] += x[i];"),
    "sp dot product": ("sp", 2400, "y[0] <- ∑ i in [0, 2400) x[i] * x[i];",
                       "float t = 0; " + DENSE + "t = fmaf(x[i], x[i], t); y[0] = t;"),
    "sp greatest": ("sp", 2400, "i in [0, 2400) y[0] <- max(x[i], y[0]);",
                    "float t = y[0]; " + DENSE + "t = x[i] < t ? t : x[i]; y[0] = t;"),
    "xp sum": ("xp", 2400, "i in [0, 2400) y[0] <+- x[i];",
               "short t = y[0]; " + DENSE + "t += x[i]; y[0] = t;"),
    "xp running sum": ("xp", 2399, "i in [1, 2400) y[i] <- y[i - 1] + x[i];",
                       "for (int i = 1; i < 2400; i++) y[i] = y[i - 1] + x[i];"),
}


@benchmark
def vector_loops():
    for name, (kind, elements, ours, theirs) in LOOPS.items():
        passes = min(10**9 // elements, 3 * 10**7) // 1000
        # The compiler would merge the passes of a counted loop, where the C has a barrier.
        place(f"import math;\n{kind} x[n={LENGTH}], y[n={LENGTH}];\n"
              f"a in [0, {passes}) {{ xp b = 0; while (b != 1000) {{ {ours} b += 1; }} }}\n")
        put("x", (1 + np.arange(LENGTH) % 11).astype(DTYPES[kind]))
        run("cc", HERE / "peers/loop.c", *NATIVE, f"-DELEMENT={C_TYPES[kind]}", f"-DLENGTH={LENGTH}",
            f"-DPASSES={passes * 1000}", f"-DPASS={theirs}", "-o", "peer", "-lm")
        own, peer = race(simulation(), ["./peer"])
        check(name, get("y", kind), np.fromfile("peer.bin", DTYPES[kind]))
        yield name, f"{own / (passes * 1000 * elements) * 1e9:6.3f} ns an element  {peer / own:5.2f}x native C"


@benchmark
def scalar_code():
    for name in ("search", "orbit", "calls"):
        place((HERE / "programs" / f"{name}.w").read_text())
        lua = ["luajit", "-joff", HERE / "peers" / f"{name}.lua"]
        own, peer = race(simulation(), lua)
        check(name, get("answer", "xp"), [int(run(*lua))])
        yield name, f"{peer / own:5.2f}x LuaJIT's interpreter"


@benchmark
def source_to_answer():
    Path("gcd.w").write_text("xp v[n=2];\nwhile (v[1] != 0) { xp r = v[0] % v[1]; v[0] = v[1]; v[1] = r; }\n")
    Path("gcd.c").write_text("void f(short *v) { while (v[1]) { short r = v[0] % v[1]; v[0] = v[1]; v[1] = r; } }\n")
    ours = ["tungsten", "run", "gcd.w", "--in", "v=84,36", "--print", "v"]
    own, peer = race(ours, ["cc", "-O0", "-c", "gcd.c"], rounds=20)
    check("gcd", [run(*ours)], ["v = 12 0\n"])
    yield "tungsten run", f"{own * 1e3:5.1f} ms  {peer / own:5.2f}x cc -O0 -c"
