"""Holds each loop of textbook.txt to its rewrite, and prints the cycles, worst first."""

import re
import statistics
import sys
from pathlib import Path

from kernels import Bench

MARGIN = 1.15
# The gaps that remain, with what the rewrite does and the compiler does not.
GAPS = {"game_of_life": 1.8,  # works out `& 1` once for each cell, into an array with a rim
        "chebyshev_series": 1.3,  # lets two arrays take turns, and so copies neither
        "in_place_smoothing": 1.2}  # finishes its reading before it writes, and so needs no copy


def expand(text):
    def copies(found):
        return "\n".join(found[3].replace("#", str(k)) for k in range(int(found[1]), int(found[2])))
    return re.sub(r"\{\{(\d+)\.\.(\d+):(.*?) \}\}", copies, text, flags=re.S)


def cases():
    for case in Path(__file__).with_suffix(".txt").read_text("utf-8").split("\n== ")[1:]:
        head, code = case.split("\n", 1)
        yield *head.split(": ", 1), *map(expand, code.split("\n--\n"))


def measure(declarations, plain, rewrite):
    """The cycles as written, optimised, as printed, and by hand; and whether the bits agree."""
    with Bench(declarations) as bench:
        runs = (bench.run(plain, "nests=0"), bench.run(plain),
                bench.run_source(bench.tuned_source(plain), "nests=0"), bench.run(rewrite, "nests=0"))
        wanted = bench.run(plain, "opt=0")[1]
    return [cycles for cycles, _ in runs], [bits == wanted for _, bits in runs]


def main():
    rows = [(name, *measure(*texts)) for name, *texts in cases() if name in sys.argv or not sys.argv[1:]]
    rows.sort(key=lambda row: row[1][3] / row[1][1])
    print(f"{'':28} as written  optimised    printed    by hand")
    failed = 0
    for name, cycles, agree in rows:
        written, optimised, _, by_hand = cycles
        faults = [text for text, holds in (
            (f"the bits differ: {agree}", all(agree)),
            ("slower than as written", optimised <= written),
            ("slower than by hand", optimised <= GAPS.get(name, MARGIN) * by_hand)) if not holds]
        failed += bool(faults)
        print(f"{name:28}", *(f"{each:10}" for each in cycles), f"{optimised / by_hand:5.2f}", *faults)
    for column, label in ((0, "as written"), (1, "optimised")):
        mean = statistics.geometric_mean(cycles[column] / cycles[3] for _, cycles, _ in rows)
        print(f"{label}, {len(rows)} loops take {mean:.2f} times the cycles of their rewrites")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
