"""A nest is no slower than it was written.

The oracle's random kernels give their data in the source, and may not lose a cycle. Where the host
gives a nest its bounds, a test that sends it to its written form takes a few cycles, and those are
allowed.

    never_slower.py [FIRST COUNT]    in the build folder; the seeds of the random kernels
"""

import itertools
import re
import subprocess
import sys

from kernels import Bench

TEST_CYCLES = 16
DECLARATIONS = "sp a[r=48][c=48]; sp x[n=48]; xp k[n=2304]; sp out[r=48][c=48]; xp outk[n=2304];"
LENGTHS, SIDES = (0, 1, 2, 3, 5, 9, 17, 40, 300, 2000), (0, 1, 2, 4, 9, 47)
LINES = (
    "i in [0, m) { if (k[i] > 3) outk[i] <- k[i] - 1; else outk[i] <- 2 * k[i]; }",
    "xp s = 0; i in [0, m) s = max(s, k[i]); outk[0] <- s;",
    "xp s = 0; i in [0, m) { outk[i] <- s; s += k[i]; }",
    "xp at = 0; i in [0, m) { if (k[i] < k[at]) at = i; } outk[0] <- at;",
    "xp i = m; while (i >= 1) { outk[i] <- outk[i - 1] + 3 * k[i]; i -= 1; }",
    "i in [0, m) outk[i] <- k[i] + i * i;",
    "i in [0, m) outk[i] <- k[(i + 7) % 2304] + k[max(i - 1, 0)];",
    "i in [0, m) { if (i % 2 == 0) outk[i / 2] <- k[i] + k[i + 1]; }",
    "i in [0, m) { xp s = 0; j in [0, 5) s += k[i + j]; outk[i] <- s; }")
PLANES = (
    "c in [0, m) { sp s = 0.0; r in [0, n) s += a[r][c]; out[0][c] <- s; }",
    "c in [0, m) r in [0, n) out[r][c] <- r == c ? 1.0 : a[r][c] + out[r][c];",
    "r in [0, m) c in [0, n) out[r][c] <- a[max(r - 1, 0)][c] + a[r][min(c + 1, 47)];",
    "r in [0, m) c in [0, n) out[r][c] <- 0.5 * (a[r][c] + a[r][c + 1]);",
    "c in [0, n) r in [0, m) outk[r * n + c] <- k[r * n + c] + 1;",
    "r in [0, m) c in [n, 47) out[r][c + 1] <- out[r][c] * a[r][c] + x[c];",
    "r in [0, m) { c in [0, r) out[0][r] <+- a[r][c] * out[0][c]; out[0][r] <- out[0][r] * x[n]; }")


def faults_at_size(bench, nest, m, n):
    code = f"xp size[2]; xp m = size[0], n = size[1]; {nest}"
    (tuned, bits), (written, wanted) = (bench.run(code, *words, given=f"size={m},{n}")
                                        for words in ((), ("nests=0",)))
    if bits != wanted:
        yield f"m={m} n={n}: the bits differ in {nest}"
    if tuned > written + TEST_CYCLES:
        yield f"m={m} n={n}: {written} cycles became {tuned} in {nest}"


def random_kernels(first, count):
    shown = subprocess.run(["tests/oracle/differential", "nests", "show", f"first={first}", f"count={count}"],
                           capture_output=True, text=True, check=True).stdout
    opening = shown[:shown.index("\n")]
    kernels = re.split(f"(?={re.escape(opening)})", shown)[1:]
    assert len(kernels) == count
    return enumerate(kernels, first)


def faults_of_kernel(bench, seed, source):
    tuned, written = bench.run_source(source)[0], bench.run_source(source, "nests=0")[0]
    if tuned > written:
        yield f"seed {seed}: {written} cycles became {tuned}"


def main():
    first, count = map(int, sys.argv[1:] or (1, 150))
    trials = [*itertools.product(LINES, LENGTHS, [0]), *itertools.product(PLANES, SIDES, SIDES[::2] + SIDES[-1:])]
    with Bench(DECLARATIONS) as bench:
        faults = [fault for trial in trials for fault in faults_at_size(bench, *trial)]
    with Bench("") as bench:
        faults += [fault for kernel in random_kernels(first, count) for fault in faults_of_kernel(bench, *kernel)]
    print(*faults, f"{len(faults)} faults in {len(trials) + count} trials", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
