"""miset, miget, fcmp and the commands that pass an image along."""

import unittest
from itertools import product
from pathlib import Path

import numpy as np
from support import BIN, LAYOUT, SOURCE_ROOT, CommandTest

SET = ("miset", "image=image", "out=image", "map=map", "symbol=pe.v", "data=in.bin")
GET = ("miget", "image=image", "map=map", "symbol=pe.v")


class Symbols(CommandTest):
    def test_order_transposes(self):
        # Large enough for rows to be moved side by side.
        self.paint_mesh(40, 30, 50)
        values = np.arange(30 * 40 * 50, dtype=np.float32).reshape(30, 40, 50)
        self.write({"in.bin": values.transpose(2, 0, 1).tobytes()})
        self.command(*SET, "order=n, y, x, _word")
        self.command(*GET, "data=out.bin")
        self.assertEqual(Path("out.bin").read_bytes(), values.tobytes())

    def test_npy_arrays_have_the_shape_of_the_order(self):
        self.paint_mesh()
        values = np.arange(24.0).reshape(4, 2, 3)
        np.save("in.npy", values)
        self.command(*SET, "data=in.npy", status=1, says="(4, 2, 3), but pe.v has shape (2, 3, 4)")
        self.command(*SET, "data=in.npy", "order=n y x _word")
        self.command(*GET, "data=out.npy", "order=x y n _word")
        np.testing.assert_array_equal(np.load("out.npy"), values.T)
        for words in (SET, GET):
            self.command(*words, "data=in.npy", "order=_word n y x", status=1, says="_word last")

    def test_an_array_may_join_axes_of_an_order_that_is_given(self):
        self.paint_mesh()
        grid = np.arange(24.0).reshape(2, 12)
        np.save("in.npy", grid)
        self.command(*SET, "data=in.npy", status=1, says="(2, 12), but")
        self.command(*SET, "data=in.npy", "order=n y x _word", status=1, says="(2, 12), but")
        self.command(*SET, "data=in.npy", "order=y n x _word")
        self.command(*GET, "data=out.npy")
        np.testing.assert_array_equal(np.load("out.npy"), grid.reshape(2, 4, 3).transpose(0, 2, 1))

    def test_an_order_serves_at_every_size(self):
        layouts = {"rect(0 0 W H)": "y x", "rect(0 0 W H 'column 'row)": "row column",
                   "vstackrep(hstackrep(tile() W 0 'i) H 0 'j)": "j i",
                   "hstackrep(hstackrep(tile() W) 2)": None}
        for (region, names), (width, height) in product(layouts.items(), ((3, 1), (1, 2), (1, 1))):
            self.paint({"k.w": "sp v[n=2];\n", "bench.paint": f"name(code({region} 'k) 'pe)"},
                       f"W={width}", f"H={height}")
            shape = (height, width, 2) if names else (2, width, 2)
            outer, inner = (names or "x x_1").split()
            values = np.arange(np.prod(shape), dtype="f4").reshape(shape)
            np.save("in.npy", values)
            self.command(*SET, "data=in.npy", f"order={outer} {inner} n _word")
            self.command(*GET, "data=out.npy", f"order=n {inner} {outer} _word")
            self.assertEqual(np.load("out.npy").tolist(), values.T.tolist())
            for wrong in ("q", outer):
                self.command(*GET, f"order={wrong} {outer} {inner} n _word", status=1,
                             says=f"dimension '{wrong}'")

    def test_an_order_is_refused_where_a_name_has_passed_to_another_dimension(self):
        self.paint({"k.w": "xp v[n=1];\n",
                    "bench.paint": "name(code(vstackrep(rect(0 0 3 2) 1) 'k) 'pe)"})
        self.command(*GET, "order=y x y_1", status=1, says="'y_1'")

    def test_styles(self):
        self.paint_alone("xp v[r=2][c=2] = {1, -1, 255, 16};\n")
        self.assertEqual(self.command(*GET, "text").stdout, "0001 ffff\n00ff 0010\n")
        self.assertEqual(self.command(*GET, "decimal").stdout, "1 65535\n255 16\n")
        self.assertEqual(self.command(*GET, "values", "order=c r").stdout, "1 255\n-1 16\n")
        self.command(*GET, "text", "data=out.txt")
        self.assertEqual(Path("out.txt").read_text(), "0001 ffff\n00ff 0010\n")
        self.command(*GET, "text", "values", status=2)

    def test_mapped_registers_are_read_from_the_machine(self):
        self.paint({"k.w": "xp param N;\nu16 v[1] address(0x7c45);\n", "bench.paint": LAYOUT},
                   "W=3", "H=2", "N=1")
        self.assertEqual(self.command(*GET).stdout, "0 0 0\n1 1 1\n")

    def test_mistakes_are_named_and_change_nothing(self):
        self.paint_mesh()
        before = Path("image").read_bytes()
        self.write({"in.bin": bytes(96), "short.bin": bytes(94)})
        self.command(*SET, "data=short.bin", status=1, says=("94", "96", "y<2 x<3 n<4 _word<2"))
        self.command(*SET, "symbol=v", status=1, says="did you mean 'pe.v'")
        self.command(*SET, "order=y x n", status=1, says="leaves out dimension '_word'")
        self.command(*SET, "order=y x n n _word", status=1, says="dimension 'n'")
        self.command(*GET, "values", "order=_word y x n", status=1, says="_word last")
        self.assertEqual(Path("image").read_bytes(), before)

    def test_another_images_map_is_refused(self):
        self.paint_mesh(length=5)
        old = Path("map").read_bytes()
        self.paint_mesh()
        self.write({"old.map": old, "dos.map": Path("map").read_bytes().replace(b"\n", b"\r\n")})
        self.command(*GET, "map=old.map", status=1, says=("old.map:", "not the map of image"))
        self.command("weight", "image=image", "map=old.map", status=1)
        self.command(*GET, "map=dos.map")


class PassingAlong(CommandTest):
    def test_the_bytes_are_kept(self):
        self.paint_mesh()
        self.command("milink", "image=image", "out=linked", "map=map", "note=note")
        self.command("weight", "image=linked", "map=map", "note=note")
        self.command("mielf", "image=linked", "elf=elf", "w=3", "h=2")
        self.command("elfmi", "elf=elf", "image=last")
        self.assertEqual(Path("last").read_bytes(), Path("image").read_bytes())
        self.command("mielf", "image=image", "elf=elf", "w=2", status=1, says="w=3 h=2")

    def test_the_first_format_still_opens(self):
        sample = SOURCE_ROOT / "tests/samples/mesh-1.img"
        self.command("tungsten", "run", sample, "--print", "pe.v", says="pe.v = 1 2 3 4 5 6 7 8\n")


class Comparing(CommandTest):
    def compare(self, a, b, *terms, **expected):
        self.write({"a": np.float32(a).tobytes(), "b": np.float32(b).tobytes()})
        self.command("fcmp", "a=a", "b=b", "aformat=sp", "bformat=sp", *terms, **expected)

    def test_the_error_is_relative_to_the_largest_value(self):
        self.compare([1000, 0.001], [1000, 0.002], "report=1", says="2 values, 1 unequal")
        self.compare([1, 0.001], [1, 0.002], status=1, says="value 1")
        self.compare([1, 0.001], [1, 0.002], "limit=0.01")

    def test_nothing_passes_by_default(self):
        self.compare([np.nan], [1], status=1)
        self.compare([5, np.inf], [1, np.inf], status=1)
        self.compare([1e-30], [0], status=1)
        self.compare([1], [1, 1], status=1, says="holds 2")
        self.compare([], [], status=1)
        self.compare([1], [1], "limit=nan", status=2)

    def test_an_arrays_header_is_not_compared_as_numbers(self):
        """Its text would read as values so large that any difference passed."""
        np.save("a.npy", np.float32([1, 2]))
        np.save("b.npy", np.float32([1, 3]))
        np.savez("a.npz", np.float32([1, 2]))
        self.write({"a": np.float32([1, 2]).tobytes(), "b": Path("b.npy").read_bytes()})
        self.command("fcmp", "a=a", "b=a.npy")
        for name in ("b.npy", "b"):
            self.command("fcmp", "a=a.npy", f"b={name}", status=1, says="value 1: 2 against 3")
        self.command("fcmp", "a=a.npz", "b=a.npz", status=1, says="archive")

    def test_integers_must_be_equal(self):
        for form, a, b in (("u4", 1000, 1001), ("i4", -5, -6), ("u8", 2**63, 2**63 + 1),
                           ("i8", -2**62, -2**62 - 1)):
            for name, value in (("a", a), ("b", b)):
                np.save(name, np.array([2**31 - 1, value], form))
                self.write({name + ".txt": f"{2**31 - 1} {value}\n"})
            for suffix in (".npy", ".txt"):
                self.command("fcmp", "a=a" + suffix, "b=b" + suffix, status=1,
                             says=f"{a} against {b}")
                self.command("fcmp", "a=a" + suffix, "b=b" + suffix, "limit=1e-5")
                self.command("fcmp", "a=a" + suffix, "b=a.npy")
        np.save("a", np.int32([10**9, 1]))
        np.save("b", np.float64([10**9, 2]))
        self.command("fcmp", "a=a.npy", "b=b.npy", status=1)

    def test_small_integers_do_not_pass_as_floats(self):
        for a, b in (([-1], [-2]), ([8000000, 1], [8000000, 2])):
            self.write({"a": np.int32(a).tobytes(), "b": np.int32(b).tobytes()})
            self.command("fcmp", "a=a", "b=b", status=1, says=f"{a[-1]} against {b[-1]}")
            self.command("fcmp", "a=a", "b=a")

    def test_text_is_read_as_the_type_given(self):
        self.write({"a.csv": "0.1,3\n", "whole.csv": "1000000,3\n",
                    "b": np.float32([0.1, 3]).tobytes(),
                    "near": np.float32([1000000.5, 3]).tobytes()})
        self.command("fcmp", "a=a.csv", "b=b")
        self.command("fcmp", "a=a.csv", "b=b", "limit=0", status=1)
        self.command("fcmp", "a=a.csv", "b=b", "limit=0", "aformat=sp")
        self.command("fcmp", "a=whole.csv", "b=near")

    def test_a_transposed_array_differs(self):
        np.save("a", np.ones((2, 3)))
        np.save("b", np.ones((3, 2)))
        self.command("fcmp", "a=a.npy", "b=b.npy", status=1, says="(2, 3), but")

    def test_formats_may_differ(self):
        self.write({"a": np.float16([1.5, -2]).tobytes(), "b": np.float64([1.5, -2]).tobytes()})
        self.command("fcmp", "a=a", "b=b", "aformat=hp", "bformat=dp", "limit=0")


class EveryCommand(CommandTest):
    def test_help_version_and_a_bad_word(self):
        for program in BIN.glob("[!.]*"):
            self.command(program, "--help", says="Usage: ")
            self.command(program, "--version", says="(Scheelite)")
            self.command(program, "nonsense", status=2, says="Command-line error")


if __name__ == "__main__":
    unittest.main()
