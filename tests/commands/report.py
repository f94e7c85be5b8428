"""The HTML report, as a browser shows it."""

import os
import sys
import unittest
from pathlib import Path

from browser import CHROMIUM, Browser
from insight import ONE_LINK
from support import CommandTest

# PE x computes for longer as x grows. The last expects EXTRA more values than it is sent.
FILES = {
    "twice.w": "function twice(xp v) -> xp {\n    return v * v + 77;\n}\n",
    "work.w": """import twice;
xp socket from, to;
u16 column[1] address(0x7c46);
xp v[n=300];
i in [0, 50 * (xp)column[0]) v[0] = twice(v[0]);
to[] <- from[] + v[0];
""",
    "give.w": "xp socket to;\nto[] <- 1;\n",
    "take.w": "xp param EXTRA;\nxp socket from;\nxp v[n=4];\ni in [0, 1 + EXTRA) v[i] <- from[];\n",
    "bench.paint": """let [c link] = color()
let all = hstack(code(tile() 'give [to:c]) name(code(rect(0 0 3 1) 'work [from:c to:c]) 'middle)
                 code(tile() 'take [EXTRA:EXTRA from:c]))
all : paint(link [CXR|R])  all : paint(c [L|LXC])  all : colorpair(c link)
""",
}
LISTING = """task main id(8) status(active) {
    imul16 R0 = R0, R0; //@twice.w:2[twice] < @work.w:5
    add16 R1 = R1, 1;   //@work.w:5
    sub16 R2 = R2, 1;   //@work.w:6
}
"""
MARKUP = "</script><!--<script><img/src=x/onerror=window.hacked=1>{{data}}&amp;"

# The middle of a PE's upper left quarter, which no route or outline crosses here.
PIXEL = """{
    const canvas = document.getElementById("canvas"), scale = 110;
    [...canvas.getContext("2d").getImageData(canvas.width / 2 + (%d - 2.15) * scale,
                                             canvas.height / 2 - 0.15 * scale, 1, 1).data]
}"""


class Report(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([r["request"]["url"].rsplit("/", 1)[-1] for r in requests], ["run.html"])

    def show(self, files, *options, layout="bench.paint", status=0):
        self.write(files)
        self.command("tungsten", "run", layout, "--report", "run.html", *options, status=status)
        self.browser.open("run.html")

    def text(self, selector):
        return " ".join(self.browser.texts(selector))

    def test_mesh_and_inspector(self):
        self.show(FILES, "--set", "EXTRA=0")
        self.assertEqual(self.text("#ending"), "finished")
        self.assertEqual(self.text("#inspector h3"), "PE (3, 0)")  # the busiest
        self.assertEqual(self.browser.texts("#inspector code"), ["[CXR]", "[LXC]"])
        self.assertIn("work, in middle", self.text("#inspector"))
        self.assertIn("v 300", self.text("#inspector"))

        self.browser.click("#layers button", "Busy")
        greens = [self.browser.evaluate(PIXEL % x)[1] for x in range(4)]
        self.assertEqual(greens, sorted(set(greens)))
        self.browser.click("#canvas")
        self.assertEqual(self.text("#inspector h3"), "PE (2, 0)")
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="ArrowLeft")
        self.browser.click("#colors button", "23")
        fragment = self.browser.evaluate("location.hash")
        self.assertEqual(fragment, "#layer=Busy&pe=1,0&color=23")
        self.browser.open("run.html", fragment)
        self.assertEqual(self.text("#inspector h3"), "PE (1, 0)")

    def test_a_busy_link_is_shown_at_its_router(self):
        self.show(ONE_LINK)
        self.browser.open("run.html", "#layer=Contended&pe=1,0")
        self.assertRegex(self.text("#inspector"), r"waiting for a busy link(9\d\d|1,0\d\d)")
        self.browser.open("run.html", "#layer=Contended&pe=0,0")
        self.assertNotIn("busy link", self.text("#inspector"))

    def test_source_and_yeti_are_linked(self):
        self.show({**FILES, "k.yeti": LISTING, "bench.paint": "code(rect(0 0 3 1) 'k)"})
        self.browser.click("#yeti .row", "imul16")
        self.assertEqual(self.text("#source .linked code"), "    return v * v + 77;")
        self.assertEqual(self.browser.texts("#yeti .linked .runs"), ["3×"])
        self.browser.click("#files button", "work.w")
        self.browser.click("#source .row", "twice(v[0])")
        self.assertEqual(self.browser.texts("#yeti .linked .keyword"), ["imul16", "add16"])
        self.assertEqual(self.text("#source .linked .cycles"), "6")

    def test_stuck_pes(self):
        self.show(FILES, "--set", "EXTRA=1", status=3)
        self.assertEqual(self.text("#ending"), "deadlock")
        self.assertEqual(self.text("#inspector h3"), "PE (4, 0)")
        self.assertEqual(self.text("#inspector .entry"), "receiving from fromtake.w:4")
        self.assertIn("Unfinished: 1 PE", self.text("#overview"))
        self.assertIn("v[i] <- from[]", self.text("#source .linked"))

    def test_names_and_source_stay_text(self):
        name = MARKUP.replace("/", "")
        self.show({f"{name}.w": f"xp v[n=1];\nv[0] = 1; // {MARKUP}\n",
                   f"{name}.paint": f'name(code(tile() "{name}") "{MARKUP}")'},
                  layout=f"{name}.paint")
        self.assertEqual(self.text("#title"), f"{name}.paint")
        self.assertIn(f"{name}, in {MARKUP}", self.text("#inspector"))
        self.assertIn(MARKUP, self.text("#source"))
        self.assertFalse(self.browser.evaluate("window.hacked || document.images.length"))

    def test_only_kernel_sources_are_copied(self):
        self.paint({"notes.txt": "private words\n", "bench.paint": "code(tile() 'k)",
                    "k.yeti": "task main id(8) status(active) {\n    nop; //@notes.txt:1\n}\n"})
        self.command("simfabric", "elf=image", "report=run.html")
        self.assertNotIn("private words", Path("run.html").read_text())
        self.browser.open("run.html")
        self.assertIn("nop", self.text("#yeti"))

    def test_a_large_mesh_makes_a_small_page(self):
        self.show({"k.w": "xp v[n=1];\nv[0] = v[0] + 1;\n",
                   "bench.paint": "union(tile() code(rect(1 1 399 299) 'k))"})
        self.assertLess(os.path.getsize("run.html"), 100_000)
        self.assertIn("119,301", self.text("#totals"))
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 500)


if __name__ == "__main__":
    if not CHROMIUM:
        print("skipped: no chromium on PATH, and CHROMIUM names none")
        sys.exit(77)
    unittest.main()
