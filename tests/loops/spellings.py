"""Two spellings of one computation cost the same, and neither is made slower than it was written.

Each seed is a sum of shifted, weighted planes. Its spellings differ in the order of the loops, in
how the edges are dealt with, in temporaries, counters, helper functions and `while`.

    spellings.py [FIRST COUNT]
"""

import random
import sys
from dataclasses import dataclass

from kernels import Bench

# Loops that differ in their set-up alone may be this far apart.
MARGIN, SLACK = 1.2, 20


@dataclass
class Stencil:
    kind: str
    rows: int
    columns: int
    edge: str  # what lies past it: "zero", "wrapped" or "clamped"; or "interior" to keep off it
    taps: list  # of (down, right)
    weighted: bool

    def declarations(self):
        shape = f"[r={self.rows}][c={self.columns}]"
        return f"{self.kind} a{shape}; {self.kind} w[n=9]; {self.kind} out{shape};"


def any_stencil(draw):
    offsets = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
    return Stencil(draw.choice(("sp", "sp", "hp", "xp")), draw.randrange(17, 40), draw.randrange(17, 40),
                   draw.choice(("zero", "wrapped", "clamped", "interior")),
                   draw.sample(offsets, draw.randint(1, 4)), draw.random() < 0.5)


def subscript(draw, stencil, index, shift, extent):
    """The statements that lead up to it, and the subscript."""
    moved = f"{index} + {shift}" if shift > 0 else f"{index} - {-shift}"
    if not shift or stencil.edge in ("zero", "interior"):
        return "", moved if shift else index
    last = extent - 1 if shift > 0 else 0
    beyond = extent - 1 - last if stencil.edge == "wrapped" else last
    name = f"{index}{draw.randrange(10 ** 6)}"
    closed = (f"({moved} + {extent}) % {extent}" if stencil.edge == "wrapped"
              else f"min({moved}, {last})" if shift > 0 else f"max({moved}, 0)")
    return draw.choice((("", closed), ("", f"{index} == {last} ? {beyond} : {moved}"),
                        (f"xp {name} = {moved}; if ({index} == {last}) {name} = {beyond};", name)))


def term(draw, stencil, number, total):
    down, right = stencil.taps[number]
    before_y, y = subscript(draw, stencil, "y", down, stencil.rows)
    before_x, x = subscript(draw, stencil, "x", right, stencil.columns)
    value = draw.choice((f"a[{y}][{x}]", f"a[{y}][{x}]", f"at({y}, {x})"))
    step = f"{total} <+- {value}{f' * w[{number}]' * stencil.weighted};"
    tests = [f"{index} + {shift} < {extent}" if shift > 0 else f"{index} > 0"
             for index, shift, extent in (("y", down, stencil.rows), ("x", right, stencil.columns))
             if shift and stencil.edge == "zero"]
    if tests:
        step = f"if ({draw.choice((' && ', ') if (')).join(tests)}) {step}"
    return f"{before_y} {before_x} {step}"


def loop(draw, index, low, high, body):
    if draw.random() < 0.15:
        return f"{{ xp {index} = {low}; while ({index} < {high}) {{ {body} {index} += 1; }} }}"
    return f"{index} in [{low}, {high}) {{ {body} }}"


def spelling(draw, stencil):
    rim = stencil.edge == "interior"
    guarded = rim and draw.random() < 0.4
    total = draw.choice(("out[y][x]", "s"))
    body = " ".join(term(draw, stencil, number, total) for number in range(len(stencil.taps)))
    if total == "s":
        body = f"{stencil.kind} s = out[y][x]; {body} out[y][x] <- s;"
    if guarded:
        body = f"if (y > 0 && x > 0 && y < {stencil.rows - 1} && x < {stencil.columns - 1}) {{ {body} }}"
    inset = int(rim and not guarded)
    for index, extent in draw.sample((("y", stencil.rows), ("x", stencil.columns)), 2):
        body = loop(draw, index, inset, extent - inset, body)
    return f"function at(xp y, xp x) -> {stencil.kind} {{ return a[y][x]; }}\n{body}\n"


def faults_of(seed):
    draw = random.Random(seed)
    stencil = any_stencil(draw)
    texts = [spelling(draw, stencil) for _ in range(2)]
    with Bench(stencil.declarations()) as bench:
        tuned = [bench.run(text) for text in texts]
        written = [bench.run(text, "nests=0") for text in texts]
    cycles, before = ([count for count, _ in runs] for runs in (tuned, written))
    faults = [text for text, holds in (
        ("the bits differ", all(bits == written[0][1] for _, bits in tuned + written)),
        (f"{before} cycles became {cycles}", all(map(int.__le__, cycles, before))),
        (f"the two take {cycles} cycles", max(cycles) <= MARGIN * min(cycles) + SLACK)) if not holds]
    return faults and "\n".join((f"seed {seed}: {'; '.join(faults)}", stencil.declarations(), *texts))


def main():
    first, count = map(int, sys.argv[1:] or (1, 40))
    reports = list(filter(None, map(faults_of, range(first, first + count))))
    print(*reports, f"{count - len(reports)} of {count} pairs of spellings hold", sep="\n")
    return bool(reports)


if __name__ == "__main__":
    sys.exit(main())
