"""The cycles in docs/modules.md are true, and meet their goals. `refresh` rewrites them there."""

import functools
import re
import sys
import unittest

import numpy as np
from support import SOURCE_ROOT, CommandTest, load_module

scheelite = load_module()

PAGE = SOURCE_ROOT / "docs/modules.md"
HOP, RAMPS = 2, 7
VECTORS, BLOCKS = (1, 16, 256, 4096), (1, 16, 64)
# The reduces that take over 1.5 times distance plus length, as width, height and count.
SLOW_REDUCES = {(16, 1, 16), (64, 1, 256), (8, 8, 1), (8, 8, 16), (8, 8, 256), (32, 32, 16), (32, 32, 256)}
ELEMENTS = 1000
MATH_GOALS = {"exp": 20, "sqrt": 25, "tanh": 35, "sin": 45, "cos": 45}


def far_ends(width, height):
    return HOP * (width + height - 2) + RAMPS


def one_vector(width, height, count):
    return far_ends(width, height) + count


def by_one_tree(width, height, count):
    """No tree is quicker, if each PE takes its children's vectors in turn, and passes the last one on."""
    relay = HOP + RAMPS
    gathered = [1] * relay  # the most PEs whose sum can start to leave one of them, by each cycle
    while gathered[-1] < width * height:
        now = len(gathered)
        gathered.append(gathered[now - relay] + gathered[max(now - count, 0)])
    return max(len(gathered) - 1 + count, one_vector(width, height, count))


def through_one_ramp(width, height, count):
    return max(one_vector(width, height, count), HOP + RAMPS + (width * height - 1) * count)


def through_the_middle(width, height, count):
    return max(through_one_ramp(width, height, count), HOP + RAMPS + (width * height // 2) ** 2 * count // height)


def round_a_tile(width, height, count):
    return HOP + RAMPS + 4 * count


def round_a_torus(width, height, count):
    return max(round_a_tile(width, height, count), far_ends(width, height))


# For each table's values of N: a name, a call on N values, its bound, and the meshes.
EVERY_SHAPE = ((16, 1), (64, 1), (512, 1), (8, 8), (32, 32))
SMALL = ((16, 1), (8, 8))
TABLES = {VECTORS: (
    ("broadcast", "mesh_broadcast(MESH_ALL, 0, N, a)", one_vector, EVERY_SHAPE),
    ("broadcast, from the last PE", "mesh_broadcast(MESH_ALL, PES - 1, N, a)", one_vector, EVERY_SHAPE),
    ("reduce", "mesh_reduce(MESH_ALL, MESH_SUM, 0, N, a)", one_vector, EVERY_SHAPE),
    ("reduce, against the best tree", "mesh_reduce(MESH_ALL, MESH_SUM, 0, N, a)", by_one_tree, EVERY_SHAPE),
    ("reduce, to the middle", "mesh_reduce(MESH_ALL, MESH_SUM, MIDDLE, N, a)", one_vector, ((64, 1), (32, 32))),
    ("all-reduce", "mesh_all_reduce(MESH_ALL, MESH_SUM, N, a)", one_vector, ((64, 1), (8, 8), (32, 32))),
    ("`all_reduce`", "all_reduce(N, a)", one_vector, ((32, 32),)),
    ("scan", "mesh_scan(MESH_ALL, MESH_SUM, N, a)", one_vector, SMALL),
), BLOCKS: (
    ("gather", "mesh_gather(MESH_ALL, 0, N, a, b)", through_one_ramp, SMALL),
    ("scatter", "mesh_scatter(MESH_ALL, 0, N, b, a)", through_one_ramp, SMALL),
    ("all-gather", "mesh_all_gather(MESH_ALL, N, a, b)", through_one_ramp, SMALL),
    ("all-to-all", "mesh_all_to_all(MESH_ALL, N, a, b)", through_the_middle, SMALL),
    ("transpose, of bands", "mesh_transpose(MESH_ROW, SIDE, u, v)", through_the_middle, ((16, 1),)),
    ("transpose, of tiles", "mesh_transpose(MESH_ALL, SIDE, u, v)", one_vector, ((8, 8),)),
    ("halo", "mesh_halo(0, 1, N, N, t)", round_a_tile, ((8, 8),)),
    ("halo, periodic", "mesh_halo(MESH_ALL, 1, N, N, t)", round_a_torus, ((8, 8),)),
)}


class Costs(CommandTest):
    def timed(self, declarations, work, width=1, height=1):
        """The slowest PE's cycles, less those of reading the counter."""
        self.write({"bench.paint": f"include \"library.paint\"\nmesh_code(0 0 {width} {height} 'k [])", "k.w": f"""
            import mesh; import random; import timer; u32 took[1]; {declarations}
            timer_start(); u32 first = timer_read(); u32 second = timer_read();
            {work}
            u32 third = timer_read(); took[0] = (third - second) - (second - first);"""})
        with scheelite.Session("bench.paint") as session:
            if "x" in session:
                session["x"] = np.linspace(0.1, 3, ELEMENTS)
            session.run()
            return int(session["took"].max())

    @functools.cache
    def collective(self, call, width, height, count):
        pes, side = width * height, round(count**0.5)
        shapes = {"a": f"[{count * (pes if 'all_to_all' in call else 1)}]", "b": f"[{count * pes}]",
                  "t": f"[{count + 2}][{count + 2}]", "u": f"[{side}][{side * width}]", "v": f"[{side}][{side * width}]"}
        arrays = "".join(f"sp {name}{shape};" for name, shape in shapes.items() if re.search(rf" {name}\b", call))
        middle = height // 2 * width + width // 2
        return self.timed(f"xp const N = {count}, PES = {pes}, MIDDLE = {middle}, SIDE = {side}; {arrays}", call + ";", width, height)

    def collective_rows(self, counts):
        for name, call, bound, meshes in TABLES[counts]:
            for width, height in meshes:
                cells = []
                for count in counts:
                    took, least = self.collective(call, width, height, count), bound(width, height, count)
                    self.assertGreaterEqual(took, one_vector(width, height, count) if bound is by_one_tree else least, name)
                    if name == "reduce":
                        self.assertEqual(took > 1.5 * least, (width, height, count) in SLOW_REDUCES, (width, height, count))
                    if name.startswith("broadcast"):
                        self.assertLessEqual(took, least + 25, name)
                    cells.append(f"{took} / {least} = {took / least:.2f}")
                yield f"| {name} | {width} × {height} | " + " | ".join(cells) + " |\n"

    def math_rows(self):
        calls = [f"{name}(x[i])" for name in "abs floor ceil round sqrt rsqrt exp log tanh sigmoid erf sin cos sinpi cospi".split()]
        for call in (*calls, "pow(x[i], y[i])", "atan2(x[i], y[i])", "random_uniform(1, (u32)i)", "random_normal(1, (u32)i)"):
            name = call.split("(")[0]
            each = self.timed(f"sp x[{ELEMENTS}], y[{ELEMENTS}], z[{ELEMENTS}];", f"i in [0, {ELEMENTS}) z[i] <- {call};") / ELEMENTS
            self.assertLessEqual(each, MATH_GOALS.get(name, each), name)
            yield name, f"{each:.1f}"

    def test_the_page(self):
        old = new = PAGE.read_text()
        for counts in TABLES:
            head = re.escape(f"| {' | '.join(map(str, counts))} |\n")
            rows = "".join(self.collective_rows(counts))
            new, found = re.subn(rf"({head}\|[-|]+\n)(\|.*\n)*", lambda match: match[1] + rows, new)
            self.assertEqual(found, 1)
        for name, cycles in self.math_rows():
            new, found = re.subn(rf"^(\| `{name}\(.*\| )[\d.]+ \|$", rf"\g<1>{cycles} |", new, flags=re.M)
            self.assertEqual(found, 1, name)
        if "refresh" in sys.argv:
            PAGE.write_text(new)
        else:
            self.assertEqual(old, new, "run tests/commands/module_costs.py refresh")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
