"""The language server finds a file's settings, and its other parts, in the folder around it."""

import os
import unittest

from client import EditorTest, uri

KERNEL = "xp param N;\nsp socket rx;\nsp v[N];\n∀i ∈ [0, N) v[i] ← rx[];\n"
LAYOUT = "let east = color()\npaint(code(rect(0 0 2 2) 'k [N:2*SIZE rx:east]) east [C>C])\n"
PROJECT = {"k.w": KERNEL, "bench.paint": LAYOUT, "test.rc": "small SIZE=4\nlarge SIZE=100\n"}


class Projects(EditorTest):
    def value_of_n(self, editor):
        return editor.hover("k.w", "v[^N]").split("\n")[0].removeprefix("xp param N")

    def test_settings_come_from_the_layout_and_the_first_row(self):
        self.write(PROJECT)
        editor = self.opened("k.w")
        self.assertEqual(editor.problems("k.w"), [])
        self.assertEqual(editor.hover("k.w", "v[^N]"), "xp param N = 8\n\nA parameter: xp, 1 word "
                         "(2 bytes), from bench.paint, with row 1 of test.rc")
        self.assertIn("bound to color 'east'", editor.hover("k.w", "← ^rx"))
        self.assertEqual([line for line, _ in editor.hints("k.w")], [4])
        self.assertEqual(editor.references("k.w", "← ^rx"), ["bench.paint:2:rx", "k.w:2:rx", "k.w:4:rx"])

    def test_what_the_layout_lacks_is_an_error(self):
        self.write(PROJECT)
        editor = self.opened("k.w", "xp param M;\nsp socket tx;\ntx[] = M;\n" + KERNEL)
        self.assertEqual([marked for marked, _ in editor.problems("k.w")], ["M", "tx"])

    def test_changes_reach_the_kernel(self):
        self.write(PROJECT)
        editor = self.opened("k.w", workspace={"inlayHint": {"refreshSupport": True}})
        self.assertEqual(self.value_of_n(editor), " = 8")
        self.write({"test.rc": "SIZE=16\n"})
        self.assertEqual(self.value_of_n(editor), " = 32")
        editor.open("bench.paint", LAYOUT.replace("2*", "1000*"))
        while not editor.diagnostics[uri("k.w")]:
            editor.read()
        self.assertIn("workspace/inlayHint/refresh", editor.asked)
        self.assertEqual(editor.problems("bench.paint")[0][0], "code(rect(0 0 2 2) 'k [N:1000*SIZE rx:east])")
        editor.notify("textDocument/didClose", {"textDocument": {"uri": uri("bench.paint")}})
        self.assertEqual(editor.problems("k.w"), [])

    def test_rows_alone(self):
        self.write({"k.w": KERNEL, "test.rc": "\ufeff# sizes\r\n\r\nfirst N=6 OTHER=x\r\n"})
        editor = self.opened("k.w")
        self.assertEqual((editor.problems("k.w"), self.value_of_n(editor)), ([], " = 6"))

    def test_a_later_row_or_another_layout_may_place_it(self):
        self.write({"k.w": KERNEL, "other.w": "", "bench.paint": "code(tile() 'other)",
                    "more.paint": "setif(USE code(rect(0 0 3 1) 'k [N:@x rx:color()]) tile())",
                    "test.rc": "USE=0\nUSE=1\n"})
        self.assertIn("= 0\n\nA parameter: xp, 1 word (2 bytes), from more.paint, with row 2",
                      self.opened("k.w").hover("k.w", "v[^N]"))

    def test_the_makefile_is_read_but_never_run(self):
        self.write(PROJECT)
        for makefile, expected in {
            "SIZE = 9\nPAINTVARS = SIZE": " = 8",
            "L ?= 1\nL ?= 5\nHALF = $$(($Z>>$L))\nZ := 40\nPAINTVARS = SIZE \\\n  BIG\n"
            "BIG = $$(( $(HALF) > 3 ? $(HALF) + 1 : 0 )) # rounded": " = 42",
            "PAINTFLAGS = $(shell touch ran) set=BIG=$(SIZE)1": " = 82",
            "BIG = $(shell touch ran)\nPAINTVARS = BIG": "",
            "BIG != touch ran\nPAINTVARS = BIG": "",
            "BIG = $$(touch ran)\nPAINTVARS = BIG": "",
            "BIG = 3\nifdef X\nBIG = 4\nendif\nPAINTVARS = BIG": "",
            "BIG = $(BIG)$(BIG)\nPAINTVARS = BIG": "",
        }.items():
            layout = LAYOUT.replace("SIZE", "BIG") if "BIG" in makefile else LAYOUT
            self.write({"Makefile": makefile, "bench.paint": layout})
            editor = self.opened("k.w")
            self.assertEqual(self.value_of_n(editor), expected, makefile)
            editor.open("bench.paint")
            self.assertEqual(editor.problems("k.w") + editor.problems("bench.paint"), [])
        self.assertFalse(os.path.exists("ran"))

    def test_library_folders(self):
        self.write({"k.w": "import far;\nxp v[FAR];\n", "common/far.w": "xp const FAR = 3;\n",
                    "Makefile": "PAINTFLAGS = lib=../common verbose\n"})
        self.assertEqual(self.opened("k.w").definition("k.w", "v[^FAR"), "far.w:1:FAR")

    def test_a_module_is_checked_inside_its_importer(self):
        self.write({**PROJECT, "k.w": KERNEL + "import outer;\nclear();\n", "outer.w": "import inner;\n",
                    "inner.w": "function clear() {\n  i in [0, N) v[i] = 0;\n}\n"})
        editor = self.opened("inner.w")
        editor.open("k.w")
        self.assertEqual(editor.problems("inner.w"), [])
        self.assertEqual(editor.definition("inner.w", "^v["), "k.w:3:v")
        self.assertEqual(editor.references("inner.w", "^clear"), ["inner.w:1:clear", "k.w:6:clear"])
        self.assertEqual([line for line, _ in editor.hints("inner.w")], [2])
        editor.open("outer.w", "import inner;\nlost = 1;\n")
        self.assertEqual(editor.problems("k.w"), [("outer", "outer.w:2: unknown name 'lost'")])
        self.assertEqual(editor.problems("inner.w"), [])

    def test_a_kernel_under_codeunion(self):
        self.write({"k.w": "import mesh;\nxp param N;\nxp v[N];\ni in [0, N) v[i] = MESH_WIDTH;\n",
                    "bench.paint": 'include "library.paint"\nmesh_code(0 0 3 2 \'k [N:5])\n'})
        editor = self.opened("k.w")
        self.assertEqual((editor.problems("k.w"), self.value_of_n(editor)), ([], " = 5"))
        self.assertIn("= 3", editor.hover("k.w", "^MESH_WIDTH"))
        self.assertEqual([line for line, _ in editor.hints("k.w")], [4])

    def test_a_layout_leads_to_its_parts(self):
        self.write({**PROJECT, "bench.paint": 'let n = 3\ninclude "part.paint"\n' + LAYOUT,
                    "part.paint": "let twice = n + n\n"})
        editor = self.opened("bench.paint")
        for place, expected in {"'^k": "k.w:1:", "[^N:": "k.w:1:N", "^rx:": "k.w:2:rx",
                                "^SIZE": "test.rc:1:SIZE", '"^part': "part.paint:1:"}.items():
            self.assertEqual(editor.definition("bench.paint", place), expected)
        self.assertEqual(editor.completions("bench.paint", "'^k"), {"k"})
        editor.open("part.paint")
        self.assertEqual(editor.problems("part.paint"), [])
        self.assertIn("An integer: 6", editor.hover("part.paint", "^twice"))
        editor.change("bench.paint", LAYOUT.replace("SIZE", "SIZES"))
        self.assertEqual(editor.problems("bench.paint"), [("SIZES", "'SIZES' is not defined")])
        editor.change("bench.paint", LAYOUT.replace("rx:", "M:1 rx:"))
        self.assertEqual([marked for marked, _ in editor.problems("bench.paint")], ["M:1"])

    def test_a_yeti_kernel(self):
        self.write({**PROJECT, "k.yeti": "param N;\nsp v[N];\niqueue rx register(IQ0);\n"})
        os.remove("k.w")
        editor = self.opened("k.yeti")
        self.assertEqual(editor.problems("k.yeti"), [])
        self.assertIn("sp[8]", editor.hover("k.yeti", "^v["))


unittest.main()
