"""The `paint` command: its terms, its side files, and what it leaves after a refusal."""

import json
import os
import resource
import unittest
from pathlib import Path

from support import CommandTest

FILES = {
    "lib/step.w": "function step(xp v) -> xp {\n    return v * 3;\n}\n",
    "k.w": "import step;\nxp param ID;\nxp socket tx;\nxp v[n=1];\ntx[] <- step(v[0]) + ID;\n",
    "bench.paint": """let c = color()
let row = paint(code(rect(1 0 W 1) 'k [ID:@x tx:c]) c [C>R|R])
hflip(name(row 'row))
""",
}
OUTPUTS = {"image": "b.obj", "map": "b.map", "listing": "b.json", "note": "b.note",
           "entrymap": "b.entry", "regiondump": "r.json", "ps": "b.ps", "inputs": "b.sources"}


def nodes(tree):
    yield tree
    for child in tree["r"]:
        yield from nodes(child)


class Painting(CommandTest):
    def setUp(self):
        super().setUp()
        self.write(FILES)

    def run_paint(self, *terms, width=2, **expected):
        return self.command("paint", "source=bench.paint", "lib=absent", "lib=lib", "annotate",
                            "set", f"W={width}", *(f"{k}={v}" for k, v in OUTPUTS.items()),
                            *terms, **expected)

    def test_listing(self):
        self.run_paint()
        listing = json.loads(Path("b.json").read_text())
        self.assertEqual(listing["(null)"], [[1, "-1", "2"]])
        self.assertEqual(listing["bench.paint"][0], [1, "-1", "let c = color()"])
        self.assertEqual(listing[".map"], [[[]], [[1]], [[2]]])
        unit = listing["1"]
        self.assertEqual(unit["parameters"], {"ID": [1], "tx": [{"color": 23, "bus": 0}]})
        tungsten, yeti = unit["source"]
        self.assertEqual([row[2] for row in tungsten], FILES["k.w"].splitlines())
        self.assertEqual([row[2] for row in yeti],
                         Path("b_artefacts/k-1.yeti").read_text().splitlines())
        addresses = [int(row[1], 16) for row in yeti if "//@" in row[2] and ";" in row[2]]
        self.assertEqual(addresses, list(range(addresses[0], addresses[-1] + 1, 2)))
        inlined = next(row[1] for row in yeti if "step.w:2" in row[2])
        self.assertEqual(unit["source_files"]["lib/step.w"][1][1], inlined)
        self.command("sh", "-c", unit["cmd"] + " out=again.yeti")
        self.assertEqual(Path("again.yeti").read_text(), Path("b_artefacts/k-1.yeti").read_text())

    def test_other_side_files(self):
        self.run_paint("verbose", says="color 23 c bench.paint:1")
        tree = list(nodes(json.loads(Path("r.json").read_text())))
        self.assertEqual([node["x"] for node in tree if node["type"] == "TILE"], [2, 1])
        rule = next(node["paint"] for node in tree if node["type"] == "PAINT")
        self.assertEqual((rule["usr_color"], rule["irt"][0], rule["ort"][0], rule["noexit"]),
                         (23, 16, 4, 4))
        self.assertEqual(Path("b.sources").read_text().splitlines(), sorted(FILES))
        self.assertIn("main id(8)", Path("b.entry").read_text())
        self.assertIn("(row.) 1 0 2 1 region", Path("b.ps").read_text())

    def test_the_drawing_defines_each_kind_of_tile_once(self):
        self.write({"bench.paint": "rect(0 0 5 4)"})
        self.command("paint", "source=bench.paint", "image=b.obj", "ps=b.ps")
        drawing = Path("b.ps").read_text()
        self.assertEqual((drawing.count("/t0 {"), drawing.count("/t0 at")), (1, 20))
        self.assertRegex(drawing, r"0\.02 setlinewidth\n/t0 \{")  # a route is far thinner than a tile

    def test_a_division_that_drops_a_remainder_is_pointed_out(self):
        self.write({"bench.paint": "rect(0 0 (7 / 2) (8 / 2 + 7 // 2))"})
        said = self.command("paint", "source=bench.paint", "image=b.obj", says="7 / 2 is rounded down to 3").stderr
        self.assertEqual(said.count("warning"), 1)

    def test_registers_are_mapped(self):
        self.run_paint()
        for symbol, words in (("colid", [1, 2]), ("rowid", [0, 0])):
            done = self.command("miget", "image=b.obj", "map=b.map", f"symbol={symbol}", "decimal")
            self.assertEqual(list(map(int, done.stdout.split())), words)
        self.paint({"r.w": "xp router[n=2];\n", "bench.paint": "code(tile() 'r)"})
        self.assertEqual(Path("map").read_text().count("router"), 1)

    def test_threads_change_no_byte(self):
        results = []
        for threads in (1, 5):
            self.run_paint(f"threads={threads}", width=40)
            results.append([Path(name).read_bytes() for name in OUTPUTS.values()])
        self.assertEqual(*results)

    def test_nothing_stale_is_left(self):
        self.run_paint(width=3)
        self.run_paint(width=1)
        self.assertEqual(os.listdir("b_artefacts"), ["k-1.yeti"])
        self.run_paint(width=-1, status=1)
        self.assert_files("lib", "k.w", "bench.paint", "b_artefacts")
        self.assertEqual(os.listdir("b_artefacts"), [])

    def test_sources_are_never_overwritten_or_removed(self):
        sources = {**FILES, "k.yeti": "nop;", "part": "",
                   "bench.paint": 'include "part"\n' + FILES["bench.paint"]}
        self.write(sources)
        for name, text in sources.items():
            for width in (2, -1):
                self.run_paint(f"map={name}", width=width, status=1)
                self.assertEqual(Path(name).read_text(), text)
        self.run_paint("map=./b.obj", status=1, says="given for two outputs")
        self.command("yetias", "source=k.yeti", "out=./k.yeti", status=1,
                     says="cannot be an output")
        self.assertEqual(Path("k.yeti").read_text(), "nop;")

    def test_a_full_disk_leaves_every_old_file(self):
        def files():
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        def room_for(size):
            return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

        self.run_paint(width=3)
        self.write({"k.o": "old"})
        before = files()
        # With the most room, the image and the map can be written, but the listing cannot.
        for size in (0, 100, len(before[Path("b.obj")]) + 1000):
            self.run_paint(width=4, status=1, says="cannot write", **room_for(size))
        self.command("yetias", "source=b_artefacts/k-1.yeti", "out=k.o", status=1,
                     says="cannot write k.o", **room_for(100))
        self.assertEqual(files(), before)

    @unittest.skipIf(os.geteuid() == 0, "root may write any file")
    def test_a_read_only_file_is_kept(self):
        self.write({"b.map": "old"})
        os.chmod("b.map", 0o444)
        self.run_paint(status=1, says="cannot write b.map: Permission denied")
        self.run_paint(width=-1, status=1)
        self.assertEqual(Path("b.map").read_text(), "old")

    def test_files_are_replaced_and_never_rewritten(self):
        """So a kill at any moment leaves the old one or the new."""
        names = [*OUTPUTS.values(), "b_artefacts/k-1.yeti", "k.o"]
        self.write(dict.fromkeys(names, "old"))
        for number, name in enumerate(names):
            os.link(name, f"link{number}")
        self.run_paint()
        self.command("yetias", "source=b_artefacts/k-1.yeti", "out=k.o")
        for number, name in enumerate(names):
            self.assertEqual(Path(f"link{number}").read_bytes(), b"old")
            self.assertNotEqual(Path(name).read_bytes(), b"old")

    def test_a_region_that_occurs_twice_is_listed_once(self):
        self.write({"one.w": "xp v[n=1] = {7};", "twice.paint": """
            let row = name(code(rect(0 0 2 1) 'one) 'row)
            union(paint(row color() [C>R]) paint(row color() [C>L]))"""})
        self.command("tungsten", "run", "twice.paint", "--print", "row.v", says="row.v = 7 7\n")

    def test_terms(self):
        quiet = self.run_paint("arch=sdr", "compiler=w", "toolname", "w", "carbide", "toolflag",
                               "w", "recharge verbose liveness ra_max_attempts=20")
        self.assertEqual(quiet.stderr, "")
        self.run_paint("toolflag", "w", "interleave chek", says="no option 'chek'")
        self.assertIn("step(v[0]) + ID", Path("b_artefacts/k-1.yeti").read_text())
        self.run_paint("N=3", status=2, says="written set=N=3")
        for terms in (["arch=fyn"], ["compiler=csl"], ["set=N"], ["toolflag", "w"]):
            self.run_paint(*terms, status=2, says="Command-line error")


if __name__ == "__main__":
    unittest.main()
