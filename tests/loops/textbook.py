"""Holds each loop of textbook.txt to its rewrite, and prints the cycles, worst first."""

import re
import statistics
import sys
from pathlib import Path

from kernels import Bench

MARGIN = 1.15
# The gaps that remain, with what the rewrite knows and the compiler does not.
GAPS = {
    "leaky_rectifier": 2.6,  # it is a `max` only because 0.1 is between 0 and 1
    "sized_at_run_time": 2.2,  # the diagonal is written twice
    "shortest_paths": 1.7,  # no distance is negative
    "exclusive_scan": 1.6,  # the sums are made one element further on
    "max_pooling": 1.6,  # the first element is not compared with itself
    "forward_substitution": 1.6,  # the scaling moves into the inner loop's place
    "walsh_hadamard": 1.45,  # one operand of a butterfly needs no copy
    "lattice_streaming_by_table": 1.35,  # two pieces will do where we cut three
    "moving_sum": 1.25,  # the first term is not added to zero
    "greatest_magnitude": 1.25,  # the greatest and the least are found apart
}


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
