"""Short exchanges with all neighbours at once, which a gang makes as one step. Random meshes
seldom have one."""

import os
import random
import unittest
from pathlib import Path

import numpy as np
from neighbours import MachineTest
from support import BIN

COMPARE = BIN.parent / "tests/machine/compare"
STEPS = 4

# Each PE idles for a time of its own, so that some wavelets come early and others late.
INSIDE = f"""xp param N, SKEW;
xp socket east, west, south, north;
u16 row[1] address(0x7c45), column[1] address(0x7c46);
xp own[n=N], left[n=N], right[n=N], above[n=N], below[n=N], idle[n=1];
i in [0, N) own[i] <- (xp)(100 * row[0] + 10 * column[0]) + i;
step in [0, {STEPS}) {{
    i in [0, SKEW * (xp)((3 * row[0] + column[0]) & 3)) idle[0] <- idle[0] * 3 ^ i;
    parallel {{
        i in [0, N) east[] <- own[i];
        i in [0, N) west[] <- own[i];
        i in [0, N) south[] <- own[i];
        i in [0, N) north[] <- own[i];
        i in [0, N) left[i] <- east[];
        i in [0, N) right[i] <- west[];
        i in [0, N) above[i] <- south[];
        i in [0, N) below[i] <- north[];
    }}
    i in [0, N) own[i] <- left[i] - right[i] + above[i] + above[i] + below[i];
}}
"""
RIM = "xp socket from, back;\ni in [0, ∞) back[] <- from[];\n"
LAYOUT = """include "mesh.paint"
let [east west south north] = color()
union(name(code(rect(1 1 W H) 'inside [N:N SKEW:SKEW east:east west:west south:south north:north]) 'pe)
      halo_routes(W+2 H+2 east west south north)
      code(rect(0 1 1 H) 'rim [from:west back:east])  code(rect(W+1 1 1 H) 'rim [from:east back:west])
      code(rect(1 0 W 1) 'rim [from:north back:south])  code(rect(1 H+1 W 1) 'rim [from:south back:north]))
"""


def random_halos(draw):
    """The files of a mesh whose exchanges interrupt each other, and now and then give way to
    transfers that are too long for one. Each PE sums up its times."""
    kind, count = draw.choice(("u32", "xp")), draw.choice((2, 3, 5, 8, 9, 10, 12, 16))
    ways = ("east", "west", "south", "north")

    def exchange(length):
        transfers = [f"i in [0, {length}) {way}[] <- own[i + {n}];" for n, way in enumerate(ways)]
        transfers += [f"i in [0, {length}) got[{n}][i] <- {way}[];" for n, way in enumerate(ways)]
        if draw.random() < 0.7:
            draw.shuffle(transfers)
        return f"parallel {{ {' '.join(transfers)} }}"

    stamp = "times[0] <- times[0] * 3 + timer_read();"
    inside = f"""import timer;
        {kind} socket east, west, south, north;
        u16 row[1] address(0x7c45), column[1] address(0x7c46);
        {kind} own[n=24], got[d=4][n=20];
        sp work[n=400];
        xp idle[n=1];
        u32 times[n=1];
        timer_start();
        i in [0, 24) own[i] <- ({kind})(100 * row[0] + 10 * column[0]) + ({kind})i;
        round in [0, 2) {{
            step in [0, {draw.randint(20, 40)}) {{
                i in [0, (xp)((3 * row[0] + column[0] + (u16)step / 8) & {draw.choice((0, 1, 3, 7))}))
                    idle[0] <- idle[0] * 3 ^ i;
                {exchange(count)}
                {stamp}
                i in [0, {count}) own[i] <- got[0][i] - got[1][i] + (got[2][i] ^ got[3][i]);
                i in [0, {draw.choice((0, 0, 30, 400))}) work[i] <- work[i] * 0.5;
            }}
            {exchange(draw.choice((count, 1, 20)))}
            {stamp}
        }}"""
    pause = f"i in [0, {draw.randint(0, 2)}) idle[0] <- idle[0] * 3 ^ i;"
    rim = draw.choice(("i in [0, ∞) back[] <- from[];", f"forever {{ {kind} v = from[]; {pause} back[] <- v; }}"))
    return {"inside.w": inside, "rim.w": f"{kind} socket from, back;\nxp idle[n=1];\n{rim}\n",
            "bench.paint": LAYOUT.replace("N:N SKEW:SKEW ", "")}


def expected(width, height, count):
    y, x, i = np.ogrid[1:height + 1, 1:width + 1, :count]
    own = 100 * y + 10 * x + i
    for _ in range(STEPS):
        rimmed = np.pad(own, ((1, 1), (1, 1), (0, 0)), "edge")
        own = rimmed[1:-1, :-2] - rimmed[1:-1, 2:] + 2 * rimmed[:-2, 1:-1] + rimmed[2:, 1:-1]
    return own.astype(np.int16)


class Exchanges(MachineTest):
    def test_values_and_cycles(self):
        for width, height, count, skew in ((18, 3, 1, 0), (18, 3, 1, 5), (7, 5, 3, 0), (7, 5, 4, 2), (20, 4, 16, 9)):
            with self.subTest(count=count, skew=skew):
                self.paint({"inside.w": INSIDE, "rim.w": RIM, "bench.paint": LAYOUT},
                           f"W={width}", f"H={height}", f"N={count}", f"SKEW={skew}")
                self.command("tungsten", "run", "image", "--out", "pe.own=own.npy")
                np.testing.assert_array_equal(np.load("own.npy").reshape(height, width, count),
                                              expected(width, height, count))
                for terms in ((), ("threads=2",), ("cycles=330",)):
                    self.command(COMPARE, "image", *terms, says="equal")

    def test_random_halos_keep_their_times(self):
        for seed in range(int(os.environ.get("HALO_SEEDS", 24))):
            with self.subTest(seed=seed):
                draw = random.Random(seed)
                self.paint(random_halos(draw), f"W={draw.choice((3, 6, 9))}", f"H={draw.choice((2, 5, 18))}")
                for terms in ((), ("threads=2",), (f"cycles={draw.randint(2000, 14000)}",)):
                    self.command(COMPARE, "image", *terms, says="equal")
                # With a report, each transfer is made and tallied by itself.
                self.command("simfabric", "elf=image", "core=core", "profile-out=whole")
                self.command("simfabric", "elf=image", "core=core", "profile-out=apart", "report=page")
                self.assertEqual(Path("whole").read_text(), Path("apart").read_text())


if __name__ == "__main__":
    unittest.main()
