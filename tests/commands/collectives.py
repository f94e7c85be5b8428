"""Random series of collectives, among PEs that run out of step, give what NumPy does.

COLLECTIVE_SEEDS in the environment widens the search.
"""

import os
import random
import unittest

import numpy as np
from support import CommandTest, load_module

scheelite = load_module()

DTYPES = {"sp": "f4", "hp": "f2", "xp": "i2", "u16": "u2", "s32": "i4", "u32": "u4"}
OPS = {"MESH_SUM": np.add, "MESH_MIN": np.minimum, "MESH_MAX": np.maximum}
SCOPES = ("MESH_ROW", "MESH_COLUMN", "MESH_ALL")
SHAPES = ((1, 1), (1, 4), (5, 1), (2, 2), (3, 3), (7, 3), (2, 6), (5, 5), (17, 2), (3, 20), (37, 1), (70, 1), (2, 64))
LAYOUT = """include "library.paint"
union(tile() name(mesh_code(LEFT TOP W H 'k []) 'pe))
"""


class Call:
    """One collective, with arrays of its own. `wanted` has a mask of the PEs that matter."""

    def __init__(self, draw, name, width, height, kind):
        self.draw, self.name, self.width, self.height, self.kind = draw, name, width, height, kind
        self.scope, self.op = draw.choice(SCOPES), draw.choice(list(OPS))
        self.count = draw.choice((1, 1, 2, 3, 7, 12, 33, 50))
        self.given, self.wanted, self.text = {}, {}, ""

    def pes(self):
        return {"MESH_ROW": self.width, "MESH_COLUMN": self.height}.get(self.scope, self.width * self.height)

    def root(self):
        return self.draw.choice((0, self.pes() - 1, self.draw.randrange(self.pes())))

    def array(self, *shape):
        """Its name, and its values by group and rank. They are small, so that sums are exact."""
        name = f"{self.name}_{len(self.given)}"
        least, most = (0, 20) if self.kind[0] == "u" else (-20, 20)
        self.given[name] = np.random.default_rng(self.draw.getrandbits(32)).integers(
            least, most, (self.height, self.width, *shape)).astype(DTYPES[self.kind])
        return name, self.grouped(self.given[name])

    def grouped(self, values):
        if self.scope == "MESH_ALL":
            return values.reshape(1, -1, *values.shape[2:])
        return values if self.scope == "MESH_ROW" else values.swapaxes(0, 1)

    def call(self, function, *arguments):
        """Any number may be hidden from the compiler."""
        words = (f"{word} + hidden[0]" if isinstance(word, int) and self.draw.random() < 0.2 else str(word)
                 for word in arguments)
        self.text = f"mesh_{function}{'' if self.kind == 'sp' else '_' + self.kind}({', '.join(words)});"

    def blocks(self):
        self.count = max(min(self.count, 600 // self.pes()), 1)
        return self.array(self.count), self.array(self.pes() * self.count)

    def broadcast(self):
        (name, values), root = self.array(self.count), self.root()
        self.call("broadcast", self.scope, root, self.count, name)
        self.wanted[name] = slice(None), values[:, root, None]

    def reduce(self):
        self.count = self.draw.choice((self.count, self.count, 160, 450))
        (name, values), root = self.array(self.count), self.root()
        self.call("reduce", self.scope, self.op, root, self.count, name)
        self.wanted[name] = root, OPS[self.op].reduce(values, 1)

    def all_reduce(self):
        name, values = self.array(self.count)
        self.call("all_reduce", self.scope, self.op, self.count, name)
        self.wanted[name] = slice(None), OPS[self.op].reduce(values, 1, keepdims=True)

    def scan(self):
        name, values = self.array(self.count)
        self.call("scan", self.scope, self.op, self.count, name)
        self.wanted[name] = slice(None), OPS[self.op].accumulate(values, 1)

    def gather(self):
        ((block, values), (whole, _)), root = self.blocks(), self.root()
        self.call("gather", self.scope, root, self.count, block, whole)
        self.wanted[whole] = root, values.reshape(len(values), -1)

    def scatter(self):
        ((block, small), (whole, values)), root = self.blocks(), self.root()
        self.call("scatter", self.scope, root, self.count, whole, block)
        self.wanted[block] = slice(None), values[:, root].reshape(small.shape)

    def all_gather(self):
        (block, values), (whole, _) = self.blocks()
        self.call("all_gather", self.scope, self.count, block, whole)
        self.wanted[whole] = slice(None), values.reshape(len(values), 1, -1)

    def all_to_all(self):
        _, (name, values) = self.blocks()
        self.call("all_to_all", self.scope, self.count, name, self.array(values.shape[2])[0])
        blocks = values.reshape(len(values), self.pes(), self.pes(), self.count)
        self.wanted[name] = slice(None), blocks.swapaxes(1, 2).reshape(values.shape)

    def transpose(self):
        if self.scope == "MESH_ALL" and self.width != self.height:
            self.scope = "MESH_COLUMN"
        side = self.draw.randint(1, 3)
        shape = side, side * (1 if self.scope == "MESH_ALL" else self.pes())
        (source, values), (name, _) = self.array(*shape), self.array(*shape)
        self.call("transpose", self.scope, side, source, name)
        if self.scope == "MESH_ALL":
            turned = self.given[source].transpose(1, 0, 3, 2)
        else:
            turned = values.reshape(len(values), shape[1], shape[1]).swapaxes(1, 2)
        self.wanted[name] = slice(None), turned.reshape(values.shape)

    def halo(self):
        self.scope, wraps = "MESH_ROW", self.draw.randrange(4)
        depth, rows, columns = (self.draw.randint(1, 4) for _ in range(3))
        name, _ = self.array(rows + 2 * depth, columns + 2 * depth)
        self.call("halo", wraps, depth, rows, columns, name)
        self.wanted[name] = slice(None), self.fill(
            self.fill(self.given[name], depth, wraps & 1).transpose(1, 0, 3, 2), depth, wraps & 2).transpose(1, 0, 3, 2)

    @staticmethod
    def fill(tiles, depth, wraps):
        """The halos along x, as windows on the tiles of each row laid side by side."""
        whole = np.concatenate(list(tiles.swapaxes(0, 1)[..., depth:-depth]), -1)
        if wraps:
            whole = np.pad(whole, ((0, 0), (0, 0), (depth, depth)), "wrap")
        else:
            whole = np.concatenate((tiles[:, 0, :, :depth], whole, tiles[:, -1, :, -depth:]), -1)
        span = tiles.shape[3]
        return np.stack([whole[..., x * (span - 2 * depth):][..., :span] for x in range(tiles.shape[1])], 1)

    def fixed_routes(self):
        self.kind, self.scope = "sp", "MESH_ALL"
        (told, values), (sums, terms), (tile, _) = self.array(self.count), self.array(self.count), self.array(5, 4)
        self.text = f"halo_exchange(3, 2, {tile}); broadcast({self.count}, {told}); all_reduce({self.count}, {sums});"
        filled = self.fill(self.fill(self.given[tile], 1, 0).transpose(1, 0, 3, 2), 1, 0).transpose(1, 0, 3, 2)
        self.wanted = {told: (slice(None), values[:, :1]), sums: (slice(None), terms.sum(1, keepdims=True)),
                       tile: (slice(None), self.grouped(filled))}


KINDS = [Call.broadcast, Call.reduce, Call.all_reduce, Call.scan, Call.gather, Call.scatter, Call.all_gather,
         Call.all_to_all, Call.transpose, Call.halo, Call.fixed_routes, Call.reduce]


class Collectives(CommandTest):
    def check_series(self, seed, words):
        draw = random.Random(seed)
        width, height = SHAPES[seed % len(SHAPES)]
        kind = draw.choice(list(DTYPES))
        calls = [Call(draw, f"v{index}", width, height, draw.choice((kind, "sp"))) for index in range(6)]
        for call, collective in zip(calls, draw.sample(KINDS, len(calls))):
            collective(call)
        kernel = f"import mesh;\nimport mesh_{kind};\nxp hidden[1], delay[{len(calls)}];\n"
        for index, call in enumerate(calls):
            for name, values in call.given.items():
                kernel += f"{call.kind} {name}{''.join(f'[{n}]' for n in values.shape[2:])};\n"
            kernel += f"wait in [0, delay[{index}]) {{}}\n{call.text}\n"
        self.write({"k.w": kernel, "bench.paint": LAYOUT})
        self.command("paint", "source=bench.paint", "image=image", "toolflag", "w", f"verify {words}", f"set=W={width}",
                     f"set=H={height}", f"set=LEFT={draw.randint(1, 2)}", f"set=TOP={draw.randrange(2)}")
        with scheelite.Session("image") as session:
            session["pe.delay"] = [draw.choice((0, 0, 0, 5, 60)) for _ in range(width * height * len(calls))]
            for call in calls:
                for name, values in call.given.items():
                    session["pe." + name] = values
            self.assertEqual(session.run().messages, "", kernel)
            for call in calls:
                for name, (ranks, wanted) in call.wanted.items():
                    got = call.grouped(session["pe." + name].reshape(call.given[name].shape))[:, ranks]
                    np.testing.assert_array_equal(got, np.broadcast_to(wanted, got.shape), call.text)

    def test_random_series(self):
        builds = ("", "", "check", "", "opt=0", "", "debug check")
        for seed in range(int(os.environ.get("COLLECTIVE_SEEDS", 52))):
            with self.subTest(seed=seed):
                self.check_series(seed, builds[seed % len(builds)])

    def test_every_way_of_grouping_a_line(self):
        self.write({"bench.paint": LAYOUT, "k.w": """import mesh_s32;
            xp counts[24]; s32 v[1000];
            xp x = mesh_x();
            n in [0, 24) third in [0, 4) {
                xp count = counts[n], root = (MESH_WIDTH - 1) * third / 3;
                i in [0, count) v[i] <- (s32)(x * x + i);
                mesh_reduce_s32(MESH_ROW, MESH_SUM, root, count, v);
                s32 const SQUARES = (MESH_WIDTH - 1) * MESH_WIDTH * (2 * MESH_WIDTH - 1) / 6;
                if (x == root) i in [0, count) assert(v[i] == SQUARES + (s32)i * MESH_WIDTH);
            }"""})
        counts = [*range(10), *np.geomspace(10, 1000, 14).astype(int)]
        for width in (2, 3, 6, 12, 13, 19, 26, 53, 101):
            with scheelite.Session("bench.paint", W=width, H=1, LEFT=0, TOP=0) as session:
                session["pe.counts"] = counts * width
                self.assertEqual(session.run().messages, "")

    def test_every_way_of_cutting_a_long_vector(self):
        self.write({"bench.paint": LAYOUT, "k.w": """import mesh_s32;
            xp counts[10]; s32 v[3000];
            s32 const PES = MESH_WIDTH * MESH_HEIGHT;
            s32 rank = mesh_rank(MESH_ALL);
            n in [0, 10) turn in [0, 2) {
                xp count = counts[n];
                s32 root = turn * (PES * n / 10);
                i in [0, count) v[i] <- rank * (rank + (s32)i);
                mesh_reduce_s32(MESH_ALL, MESH_SUM, root, count, v);
                s32 const SUM = (PES - 1) * PES / 2, SQUARES = SUM * (2 * PES - 1) / 3;
                if (rank == root) i in [0, count) assert(v[i] == SQUARES + (s32)i * SUM);
            }"""})
        counts = np.geomspace(49, 3000, 10).astype(int).tolist()
        for width, height in ((2, 2), (7, 3), (4, 9), (12, 12), (2, 41), (1, 90)):
            with scheelite.Session("bench.paint", W=width, H=height, LEFT=1, TOP=2) as session:
                session["pe.counts"] = counts * (width * height)
                self.assertEqual(session.run().messages, "")

    def test_nobody_leaves_a_barrier_before_all_have_come(self):
        self.write({"bench.paint": LAYOUT, "k.w": """import mesh; import timer;
            xp delay[1]; u32 came[1], left[1];
            timer_start(); wait in [0, delay[0]) {}
            came[0] = timer_read(); mesh_barrier(MESH_ALL); left[0] = timer_read();"""})
        for late in range(12):
            with scheelite.Session("bench.paint", W=4, H=3, LEFT=0, TOP=0) as session:
                session["pe.delay"] = 500 * (np.arange(12) == late)
                session.run()
                self.assertGreater(session["pe.left"].min(), session["pe.came"].max())

    def test_an_argument_that_cannot_be_right_is_a_fault(self):
        for call, claim in (("broadcast(MESH_ROW, 3, 1, v)", "root_is_in_scope"), ("broadcast(0, 0, 1, v)", "scope_is"),
                            ("all_reduce(MESH_MAX, MESH_ROW, 1, v)", "scope_is"), ("scan(MESH_ALL, MESH_ROW, 1, v)", "op_is"),
                            ("reduce(MESH_ALL, 0, MESH_SUM, 1, v)", "op_is"), ("all_to_all(4, 1, v, v)", "scope_is"),
                            ("halo(4, 1, 1, 1, u)", "scope_is"), ("transpose(MESH_ALL, 1, u, u)", "mesh_is_square")):
            self.write({"bench.paint": LAYOUT, "k.w": f"import mesh;\nsp v[6], u[3][3];\nmesh_{call};\n"})
            self.command("tungsten", "run", "bench.paint", *"--set W=3 --set H=2 --set LEFT=0 --set TOP=0".split(),
                         status=5, says=f"k.w:3: in mesh_{call.split('(')[0]}, assert({claim}")


if __name__ == "__main__":
    unittest.main()
