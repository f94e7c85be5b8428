"""`portable`, through each command, and on what must draw no warning. tests/programs/portable has
a line for each warning."""

import re
import unittest
from pathlib import Path

from support import BIN, CommandTest

TYPES = "sp hp xp u16 s32 u32 u1".split()


class Portable(CommandTest):
    def said(self, source, *words):
        self.write({"k.w": source})
        return self.command("carbide", "source=k.w", "out=k.yeti", "portable", *words).stderr

    def test_each_function_of_each_standard_module(self):
        modules = sorted((BIN.parent / "share/scheelite/modules").glob("*.w"))
        self.assertGreater(len(modules), 15)
        for module in modules:
            source = f"import {module.stem};\n"
            source += "".join(f"{each} {each}_0[1], {each}_1[64], {each}_2[8][8];\n" for each in TYPES)
            for name, formals in re.findall(r"function (\w+)\(([^)]*)\)", module.read_text("utf-8")):
                arrays = [f"{formal.split()[0]}_{formal.count('[')}" for formal in formals.split(",") if formal]
                source += f"{name}({', '.join(each.replace('_0', '_0[0]') for each in arrays)});\n"
            settings = ["MESH_WIDTH=4", "MESH_HEIGHT=4"] * module.stem.startswith(("mesh", "message", "library"))
            if module.stem.startswith(("mesh", "library")) and module.stem not in ("mesh_place", "mesh_plans"):
                settings += [f"mesh_{lane}={color}" for color, lane in enumerate("east west south north all middle bus".split())]
            if module.stem in ("message", "library_keys"):
                settings.append("message_port=7")
            with self.subTest(module.stem):
                self.assertEqual(self.said(source, "dump=lower", *(f"set={each}" for each in settings)), "")

    def test_an_imported_module_is_reviewed(self):
        self.write({"lib/mine.w": "function half(sp x) -> sp { return x / 3.0; }\n"})
        said = self.said("import mine; sp a[1];\na[0] <- half(a[0]);\n", "libpath=lib")
        self.assertIn("lib/mine.w:1:", said)

    def test_memory(self):
        source = "xp param N;\nxp small[4];\nsp a[N];\ni in [0, N) a[i] <- (a[i] + 1.0) * (a[i] + 2.0);\n"
        self.assertEqual(self.said(source, "set=N=10900"), "")
        self.assertRegex(self.said(source, "set=N=11100"), r"^k.w:3:.*fits in memory only narrowly")

    def test_it_changes_no_code(self):
        self.said("sp a[4];\ni in [0, 4) a[i] -= 1.0 / a[i];\n")
        self.assertEqual(self.command("carbide", "source=k.w").stdout, Path("k.yeti").read_text())

    def test_run_and_paint(self):
        self.write({"k.w": "xp a[1];\na[0] -= 1;\n", "more.w": "xp b[1]; sp c[1];\nc[0] = (sp)b[0] * c[0];\nb[0] = ~b[0];\n",
                    "bench.paint": "codeunion(code(tile() 'k) 'more)\n"})
        self.command("tungsten", "run", "k.w", "--portable", says="k.w:2:1: warning: not portable")
        self.assertNotIn("warning", self.command("tungsten", "run", "k.w").stderr)
        said = self.command("paint", "source=bench.paint", "image=image", "toolflag", "w", "portable").stderr
        self.assertEqual(re.findall(r"(\w+\.w:\d+):\d+: warning", said), ["k.w:2", "more.w:3"])


if __name__ == "__main__":
    unittest.main()
