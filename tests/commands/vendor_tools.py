"""The vendor's listings and commands, and other people's tools. tests/programs/vendor has more."""

import re
import shutil
import unittest
from pathlib import Path

from support import BIN, SOURCE_ROOT, CommandTest

LISTING = (SOURCE_ROOT / "tests/programs/vendor/listing.yeti").read_text()
LOOP = "let c = color(%d)\npaint(code(tile() 'k [tx:c rx:c]) c [C>C])"
WITH_MODULES = "import math;\nimport assert;\nsp x[n=4];\nassert(x[0] >= 0.0);\nx[1] <- sqrt(x[0]);\n"


class Listings(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"k.yeti": LISTING, "bench.paint": LOOP % 0})

    def test_a_color_that_is_written_in_must_be_the_layouts(self):
        self.assertNotIn("no use", self.command("tungsten", "run", "bench.paint").stderr)
        self.write({"bench.paint": LOOP % 5})
        self.command("tungsten", "run", "bench.paint", status=3, says=("no use for the setting 'rx'", "color(N)"))

    def test_the_profile_is_by_the_lines_of_its_source(self):
        self.write({"k.w": "\n" * 8 + "i in [0, 4) out[i] <- a[i] + b[i + 1];\n"})
        self.command("paint", "source=bench.paint", "compiler=yeti", "image=image", "map=map")
        text = self.command("tungsten", "run", "image", "--profile", says="k.w:6[echo]").stdout
        self.assertRegex(text, r"k\.w:9 .*out\[i\] <- a\[i\]")

    def test_the_debugger_follows_its_calls(self):
        text = self.command("tungsten", "debug", "bench.paint", input="break k.w:6\nrun\nbt\nfinish\n").stdout
        self.assertRegex(text, r"#0 +echo at k\.w:6\n.*#1 +k\.w:10\n")
        self.assertRegex(text, r"cycle \d+: k\.w:11\n")


class MappedRegisters(CommandTest):
    def run_yeti(self, text, **checks):
        self.write({"k.yeti": text})
        self.command("tungsten", "run", "k.yeti", **checks)

    def test_those_that_are_not_simulated_fault_to_the_word(self):
        for first, last, what in ((0x7b40, 0x7b6f, "a filter's"), (0x7e08, 0x7e09, "priority"),
                                  (0x7e40, 0x7eff, "a descriptor register")):
            self.run_yeti(f"st16 [{first - 1}] = 1;  st16 [{last + 1}] = 1;")
            for address in (first, last):
                self.run_yeti(f"st16 [{address}] = 1;", status=5, says=("k.yeti:1", f"write to {address:#x}", what))
                self.run_yeti(f"ld16 R0 = [{address}];", status=5, says=(f"read of {address:#x}", what))
        for address in (0x7c45, 0x7c46):
            self.run_yeti(f"st16 [{address}] = 1;", status=5, says="row or column")

    def test_a_store_to_a_base_faults_where_it_cannot_act(self):
        for store in ("st32 [0x7e40] = D0", "st16 [R0 + 0x7e41] = 1", "add16 [0x7e41] = R0, 1", "imov16 [bases] = 1",
                      "st16 [0x7e45] = 1", "st16 [0x7e41] = 1;  lds0wds T00 = [SP]"):
            self.run_yeti("vector v register(T00);  vector bases register(T20) = {.base=0x7e41};" + store + ";",
                          status=5, says="a descriptor register")

    def test_the_host_cannot_use_them(self):
        self.write({"k.w": "xp before[2] address(0x7b3e);\nxp across[3] address(0x7b3e);\n"})
        self.command("tungsten", "run", "k.w", "--in", "before=1,2")
        self.command("tungsten", "run", "k.w", "--in", "across=1,2,3", status=1, says="a filter's register")
        self.command("tungsten", "run", "k.w", "--print", "across", status=1, says="cannot read across")

    def test_an_image_of_the_first_release_keeps_its_meaning_also_through_a_core(self):
        """It joins 1 and 2 by merge32, stores 5 to the base of T00, reads through T00, and reads that base."""
        self.command("tungsten", "run", SOURCE_ROOT / "tests/samples/meanings-1.img", "--cycles=1", "--core=core", status=4)
        self.command("tungsten", "run", "core", "--print=wide", "--print=picked", says="wide = 131073\npicked = 11 5\n")


class Commands(CommandTest):
    def test_simfabric_sdk_is_the_simulator(self):
        self.paint_mesh()
        for name in ("simfabric", "simfabric-sdk"):
            self.command(name, "elf=image", f"core={name}.core", "json=0", says="simfabric stopped: IDLE")
        self.assertEqual(Path("simfabric-sdk.core").read_bytes(), Path("simfabric.core").read_bytes())

    def test_registers_of_several_words_have_an_axis_for_them(self):
        self.paint({"k.w": "xp socket p, q;\nxp v[n=1];\nif (v[0]) v[0] <- p[] + q[];",
                    "bench.paint": "let c = color(3)  let d = color(7)\n"
                                   "paint(paint(code(tile() 'k [p:c q:d]) c [L>C; R>C]) d [L>C])"})
        self.assertRegex(Path("map").read_text(), r"iwq +\[ y<1 x<1 r<8 n<2 +\] \( 0x7bc0\+2\*r\+n ")
        self.assertRegex(Path("map").read_text(), r"switch +\[ y<1 x<1 r<24 n<4 +\] \( 0x7c80\+4\*r\+n ")

        def words(symbol):
            return self.command("miget", "image=image", "map=map", f"symbol={symbol}", "order=y x n r", "text").stdout.split()

        self.assertEqual([int(word, 16) for word in words("iwq")[:2]], [3, 7])
        self.assertEqual(int(words("switch")[3], 16), 0x30)


class OtherTools(CommandTest):
    def test_elfutils_accepts_objects_and_finds_their_lines(self):
        self.write({"k.w": WITH_MODULES})
        listing = self.command("carbide", "source=k.w", "debug", "check").stdout
        for text, line in ((listing, re.search(r"task main.*\n.*//@(\S+:\d+)", listing)[1]),
                           ("origin 0;\nnop;", "k.yeti:2"),
                           ("xp none[0];  u16 row address(0x7c45);  xp top address(0x5fff);\n\nnop;", "k.yeti:3")):
            self.write({"k.yeti": text})
            self.command("yetias", "source=k.yeti", "out=k.o")
            self.command("eu-elflint", "--strict", "k.o", says="No errors")
            entry = re.search(r"(\w+) T main", self.command("nm", "k.o").stdout)[1]
            for tool in ("addr2line", "eu-addr2line"):
                self.assertEqual(Path(self.command(tool, "-e", "k.o", entry).stdout.strip()), Path(line))

    def test_an_image_is_the_same_from_any_installation_and_finds_its_modules_there(self):
        self.write({"k.w": "import mesh;\n" + WITH_MODULES,
                    "bench.paint": 'include "library.paint"\nlibrary_code(0 0 2 2 \'k [])'})
        Path("moved/bin").mkdir(parents=True)
        for command in ("paint", "tungsten"):
            shutil.copy(BIN / command, "moved/bin")
        shutil.copytree(BIN.parent / "share/scheelite/modules", "moved/share/scheelite/modules")
        for paint, image in (("paint", "here"), ("moved/bin/paint", "there")):
            self.command(paint, "source=bench.paint", f"image={image}", "map=map", "toolflag", "w", "debug check")
        self.assertEqual(Path("here").read_bytes(), Path("there").read_bytes())
        text = self.command("moved/bin/tungsten", "debug", "here", input="break sqrt\nrun\n").stdout
        self.assertRegex(text, r"sqrt at <standard>/math_powers\.w:(\d+)\n\1\t.*\w")


if __name__ == "__main__":
    unittest.main()
