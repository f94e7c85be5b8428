"""A rewritten nest is no slower than it was written, whatever its bounds turn out to be.

A test that sends a nest to its written form takes a few cycles itself, and those are allowed.
"""

import itertools
import sys

from kernels import Bench

TEST_CYCLES = 16
DECLARATIONS = "sp a[r=48][c=48]; sp x[n=48]; xp k[n=2304]; sp out[r=48][c=48]; xp outk[n=2304];"
LENGTHS, SIDES = (0, 1, 2, 3, 5, 9, 17, 40, 300, 2000), (0, 1, 2, 4, 9, 47)
LINES = (
    "i in [0, m) { if (k[i] > 3) outk[i] <- k[i] - 1; else outk[i] <- 2 * k[i]; }",
    "xp s = 0; i in [0, m) s = max(s, k[i]); outk[0] <- s;",
    "xp s = 0; i in [0, m) { outk[i] <- s; s += k[i]; }",
    "i in [0, m) outk[i] <- k[i] + i * i;",
    "i in [0, m) outk[i] <- k[(i + 7) % 2304] + k[max(i - 1, 0)];",
    "i in [0, m) { if (i % 2 == 0) outk[i / 2] <- k[i] + k[i + 1]; }",
    "i in [0, m) { xp s = 0; j in [0, 5) s += k[i + j]; outk[i] <- s; }")
PLANES = (
    "c in [0, m) { sp s = 0.0; r in [0, n) s += a[r][c]; out[0][c] <- s; }",
    "c in [0, m) r in [0, n) out[r][c] <- r == c ? 1.0 : a[r][c] + out[r][c];",
    "r in [0, m) c in [0, n) out[r][c] <- a[max(r - 1, 0)][c] + a[r][min(c + 1, 47)];",
    "r in [0, m) c in [n, 47) out[r][c + 1] <- out[r][c] * a[r][c] + x[c];",
    "r in [0, m) { c in [0, r) out[0][r] <+- a[r][c] * out[0][c]; out[0][r] <- out[0][r] * x[n]; }")


def faults_of(bench, nest, m, n):
    code = f"xp size[2] = {{{m}, {n}}}; xp m = size[0], n = size[1]; {nest}"
    (tuned, bits), (written, wanted) = bench.run(code), bench.run(code, "nests=0")
    if bits != wanted:
        yield f"m={m} n={n}: the bits differ in {nest}"
    if tuned > written + TEST_CYCLES:
        yield f"m={m} n={n}: {written} cycles became {tuned} in {nest}"


def main():
    trials = [*itertools.product(LINES, LENGTHS, [0]), *itertools.product(PLANES, SIDES, SIDES[::2] + SIDES[-1:])]
    with Bench(DECLARATIONS) as bench:
        faults = [fault for trial in trials for fault in faults_of(bench, *trial)]
    print(*faults, f"{len(faults)} faults in {len(trials)} trials", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
