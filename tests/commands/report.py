"""The HTML report, as a browser shows it."""

import os
import re
import sys
import unittest
from pathlib import Path

from browser import PROGRAM, start_browser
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
# Each PE waits for its left neighbour, works, and then wakes its right one.
RELAY = {**FILES, "work.w": """xp socket from, to;
xp v[n=1];
v[0] <- from[];
i in [0, 200) v[0] = v[0] * v[0] + 1;
to[] <- v[0];
"""}
# Two variants of one kernel, which each wait for the other. The PE before them only waits behind.
CIRCLE = {
    "idle.w": "xp socket from;\nxp v[n=1];\nv[0] <- from[];\n",
    "swap.w": "xp param N;\nxp socket from, to;\nxp v[n=1];\ni in [0, N) v[0] = v[0] * v[0] + 1;\n"
              "v[0] <- from[];\nto[] <- v[0];\n",
    "bench.paint": """let [east west] = color()
        hstack(paint(code(tile() 'idle [from:west]) west [R>C])
               paint(paint(code(tile() 'swap [N:100 from:west to:east]) west [R>CL]) east [C>R])
               paint(paint(code(tile() 'swap [N:300 from:east to:west]) west [C>L]) east [L>C]))""",
}
# Each PE has a tile of a slope, which rises by 1 at each step.
SLOPE = {
    "k.w": """u16 row[1] address(0x7c45), column[1] address(0x7c46);
sp u[r=2][c=2];
r in [0, 2) c in [0, 2) u[r][c] = (sp)(100 * (2 * (xp)row[0] + r) + 2 * (xp)column[0] + c);
sp left = 1000000.0;
step in [0, 5) {
    r in [0, 2) c in [0, 2) u[r][c] <- u[r][c] + 1.0;
    left = left / 100.0;
}
""",
    "bench.paint": "name(code(rect(0 0 3 2) 'k) 'pe)",
}
LISTING = """task main id(8) status(active) {
    imul16 R0 = R0, R0; //@twice.w:2[twice] < @work.w:5
    add16 R1 = R1, 1;   //@work.w:5
    sub16 R2 = R2, 1;   //@work.w:6
}
"""
MARKUP = "</script><!--<script><img/src=x/onerror=window.hacked=1>{{data}}&amp;"

# Of the canvas, so far from its center. `view=X,Y,100` puts a PE in each 100 pixels.
PIXEL = """{
    const canvas = document.getElementById("canvas");
    [...canvas.getContext("2d").getImageData(canvas.width / 2 + %d, canvas.height / 2 + %d, 1, 1).data]
}"""
COUNT_PIXELS = """{
    const canvas = document.getElementById("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    data.filter((_, at) => at %% 4 === 0 && %s.every((level, i) => data[at + i] === level)).length
}"""
INKS = {"computing": [76, 201, 160], "receiving": [242, 158, 76], "contended": [240, 228, 110],
        "faulted": [255, 77, 94]}


class Report(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.troubles(), [])

    def show(self, files, *options, layout="bench.paint", status=0, at=""):
        self.write(files)
        self.command("tungsten", "run", layout, "--report", "run.html", *options, status=status)
        self.browser.open("run.html", at)

    def text(self, selector):
        return " ".join(self.browser.texts(selector))

    def await_address(self, pattern):
        self.browser.wait_for(f"/{pattern}/.test(location.hash)")
        return self.browser.evaluate("location.hash")

    def pixel(self, dx, dy=-22):
        """By default, where no route crosses a PE."""
        return self.browser.evaluate(PIXEL % (dx, dy))[:3]

    def count_pixels(self, ink):
        return self.browser.evaluate(COUNT_PIXELS % INKS[ink])

    def test_it_opens_on_the_hottest_line(self):
        self.show(FILES, "--set", "EXTRA=0", at="#view=2.5,0.5,100")
        self.assertRegex(self.browser.evaluate("document.title"),
                         r"^bench.paint EXTRA=0: finished, [\d,]+ cycles, \d{4}-")
        self.assertEqual(self.browser.texts(".hottest .name")[:2], ["twice.w:2", "work.w:5"])
        self.assertIn("v * v + 77", self.text("#source .linked"))
        self.assertEqual(self.text("#inspector h3"), "PE (3, 0)")
        self.assertIn("work, in middle", self.text("#inspector"))
        self.assertIn("v: 300 words", self.text(".memory"))
        self.browser.click(".hottest .entry", "work.w:5")
        self.assertIn("twice(v[0])", self.text("#source .linked"))
        self.browser.click("#layers button", "Busy")
        greens = [self.pixel(100 * x - 222)[1] for x in range(4)]
        self.assertEqual(greens, sorted(set(greens)))

    def test_routes_name_their_ends(self):
        self.show(FILES, "--set", "EXTRA=0", at="#pe=3,0")
        self.assertEqual(self.browser.texts(".sockets .fact"),
                         ["to sends on color 23", "from receives on color 23"])
        self.assertEqual(self.browser.texts(".route"), ["22 [CXR] from this PE's to to (4, 0) from",
                                                        "23 [LXC] from (2, 0) to to this PE's from"])
        self.browser.click(".route button", "(4, 0)")
        self.assertEqual(self.text("#inspector h3"), "PE (4, 0)")

    def test_the_address_follows_the_view_and_the_view_the_address(self):
        self.show(FILES, "--set", "EXTRA=0")
        self.browser.click("#canvas")
        self.assertEqual(self.text("#inspector h3"), "PE (2, 0)")
        self.browser.press("ArrowLeft", "ArrowLeft")
        self.await_address("pe=0,0")
        self.browser.click("#zoom-in")
        self.await_address("view=2.5,0.5,220")  # about the center, not the chosen PE
        x, y = self.browser.point("#canvas")
        self.browser.drag([x, y], [x - 50, y], [x - 110, y])
        self.await_address("view=3,0.5,220")
        self.browser.wheel([x, y], 100)
        self.await_address(r"view=[\d.]+,[\d.]+,1\d\d")
        self.browser.click("#layers button", "Busy")
        self.browser.click("#colors button", "23")
        address = self.await_address("layer=Busy&pe=0,0&color=23")

        self.browser.evaluate("location.hash = 'layer=Memory&pe=4,0&line=take.w:2'")
        self.browser.wait_for("document.querySelector('h3').textContent === 'PE (4, 0)'")
        self.assertEqual(self.text("#layers [aria-pressed=true]"), "Memory")
        self.assertEqual(self.text("#source .linked code"), "xp socket from;")
        self.browser.open("run.html", address)
        self.assertEqual(self.text("#inspector h3, #mesh [aria-pressed=true]"), "Busy Regions 23 Whole run PE (0, 0)")
        self.browser.open("run.html", "#layer=constructor&pe=9,9&view=1,2,-3&field=x&line=k:0&cycle=-5")
        self.assertEqual(self.text("#inspector h3"), "PE (3, 0)")

    def test_the_timeline_shows_who_computes_and_who_waits(self):
        self.show(RELAY, "--set", "EXTRA=0", at="#view=2.5,0.5,100")
        for place, worker in ((0.17, 1), (0.5, 2), (0.83, 3)):
            self.browser.click("#slider", across=place)
            self.assertEqual(self.text("#layers [aria-pressed=true]"), "Activity")
            seen = [self.pixel(100 * x - 222) for x in range(5)]
            self.assertEqual(seen[worker:], [INKS["computing"]] + [INKS["receiving"]] * (4 - worker))
            self.assertEqual(seen[:worker], [seen[0]] * worker)
        self.browser.press("Home", "ArrowRight")
        start, end = map(int, re.match(r"Cycles (\d+) to (\d+): 20% computing, 60% waiting", self.text("#moment")).groups())
        self.assertEqual(end, 2 * start)
        self.await_address(f"cycle={start}")
        self.browser.press("End", "ArrowLeft", "ArrowLeft")
        self.browser.click("#play")
        self.browser.wait_for("document.getElementById('play').textContent === 'Play'")
        self.assertIn(f"to {self.browser.texts('#totals dd')[0]}:", self.text("#moment"))

    def test_a_full_link_is_shown_at_its_router(self):
        self.show(ONE_LINK, at="#layer=Contended&pe=1,0")
        self.assertRegex(self.text("#inspector"), r"waiting for a full link (9\d\d|1,0\d\d)")
        self.browser.open("run.html", "#layer=Activity&pe=0,0&cycle=500&view=1.5,0.5,100")
        self.assertNotIn("full link", self.text("#inspector"))
        self.assertEqual(self.pixel(50, 20), INKS["contended"])
        self.assertNotEqual(self.pixel(-50, 20), INKS["contended"])

    def test_routes_that_merge_fill_a_link_too(self):
        self.show({**ONE_LINK, "bench.paint": """let c = color()
            hstack(paint(code(tile() 'give [tx:c]) c [C>R]) paint(code(tile() 'give [tx:c]) c [LC>R]))"""},
                  at="#layer=Contended&view=1.5,0.5,100")
        self.assertEqual(self.pixel(50, 20), INKS["contended"])

    def test_the_critical_path_is_listed(self):
        self.show(RELAY, "--set", "EXTRA=0")
        self.browser.click("#layers button", "Critical path")
        self.assertEqual(self.browser.texts(".visit b"), [f"PE ({x}, 0)" for x in range(5)])
        self.assertRegex(self.browser.texts(".path-lines .entry")[0], r"^work.w:4 9\d")
        self.assertRegex(self.browser.texts(".handover")[0], r"sends on color \d+; 8 cycles in the fabric")
        self.browser.click(".visit:nth-child(3) .entry", "work.w:4")
        self.assertEqual(self.text("#inspector h3"), "PE (2, 0)")
        self.assertRegex(self.text("#source .linked"), r" 9\d% i in \[0, 200\)")
        self.browser.click("#slider")
        self.assertEqual(self.browser.texts(".visit b"), ["PE (2, 0)"])

    def test_symbols_and_recordings_are_drawn(self):
        self.show(SLOPE, "--record", "pe.u=u.npy", "--at", "k.w:7", "--record", "left=left.npy", "--at", "k.w:7",
                  at="#field=pe.u&pe=2,1&view=1.5,1,100")
        self.assertEqual(self.text(".values .note"), "209, 210, 309, 310")
        self.assertRegex(self.text("#legend"), "^5 310 sp pe.u, at the end")
        greens = [self.pixel(25, dy)[1] for dy in (-75, -25, 25, 75)]
        self.assertEqual(greens, sorted(set(greens)))
        x, y = self.browser.point("#canvas")
        self.browser.mouse([("move", [x + 25, y - 25])])
        self.browser.wait_for("!document.getElementById('tooltip').hidden")
        self.assertIn("pe.u[1][1] on (1, 0) = 108", self.text("#tooltip"))

        self.browser.evaluate("document.getElementById('fields').focus()")
        self.browser.press("Home", "ArrowDown")
        self.assertRegex(self.text("#moment"), r"^Frame 4, at cycle \d+: left on \(2, 1\) = 0.01\b")
        self.browser.press("ArrowDown")
        self.browser.click("#slider", across=0.25)
        self.assertEqual(self.text(".values .note"), "206, 207, 306, 307")
        self.browser.open("run.html", self.await_address("frame=1"))
        self.assertRegex(self.text("#moment"), r"^Frame 1, at cycle \d+: pe.u\[0\]\[0\] on \(2, 1\) = 206")

    def test_odd_values_and_long_recordings(self):
        self.show({"k.w": "sp v[n=3] = {1.0, 0.0, -2.0};\nu32 big[n=1] = {4000000001};\nv[1] = v[1] / v[1];\n"
                          "i in [0, 20001) {\n    big[0] += 1:u32;\n}\n"},
                  "--record", "i=i.npy", "--at", "k.w:5", layout="k.w", at="#field=v")
        self.assertEqual(self.text(".values .note"), "1, NaN, -2")
        self.assertIn("1 NaN or infinite", self.text("#legend"))
        self.browser.open("run.html", "#field=big")
        self.assertEqual(self.text(".values .note"), "4000020002")
        self.browser.open("run.html", "#field=i+at+k.w:5")
        self.assertIn("shows 10,000 of 20,001 frames", self.text("#legend"))
        self.assertRegex(self.text("#moment"), "^Frame 20,000, .* = 20000$")

    def test_source_and_yeti_are_linked(self):
        self.show({**FILES, "k.yeti": LISTING, "bench.paint": "code(rect(0 0 3 1) 'k)"})
        self.browser.click("#yeti .row", "imul16")
        self.assertEqual(self.text("#source .linked code"), "return v * v + 77;")
        self.assertEqual(self.browser.texts("#yeti .linked .runs"), ["3×"])
        self.browser.click("#files button", "work.w")
        self.browser.click("#source .row", "twice(v[0])")
        self.assertEqual(self.browser.texts("#yeti .linked .keyword"), ["imul16", "add16"])
        self.assertEqual(self.text("#source .linked .cycles"), "6")
        self.browser.press("ArrowDown")
        self.assertEqual(self.browser.texts("#yeti .linked .keyword"), ["sub16"])
        self.browser.press("Tab", "Home")
        self.assertEqual(self.text("#source .linked code"), "return v * v + 77;")

    def test_a_deadlock_opens_on_its_cause(self):
        self.show(FILES, "--set", "EXTRA=1", status=3)
        self.assertEqual(self.text("#ending"), "deadlock")
        self.assertEqual(self.text("#inspector h3"), "PE (4, 0)")
        self.assertEqual(self.text(".cause .entry"), "take.w:4 (4, 0) → (3, 0) waiting to receive on from")
        self.assertIn("v[i] <- from[]", self.text("#source .linked"))

    def test_a_circle_is_drawn_and_variants_count_together(self):
        self.show(CIRCLE, status=3)
        self.assertEqual(sorted(self.browser.texts(".circle .muted")), ["(1, 0) → (2, 0)", "(2, 0) → (1, 0)"])
        self.assertIn("swap", self.text("#inspector p"))
        self.assertGreater(self.count_pixels("faulted"), 100)
        self.assertEqual(self.browser.texts(".stuck .entry"), ["swap.w:5 2 PEs waiting to receive on from",
                                                               "idle.w:3 1 PE waiting to receive on from"])
        profile = self.command("tungsten", "run", "bench.paint", "--profile", status=3).stdout
        cycles = int(re.search(r"% +(\d+) .* swap.w:4 ", profile)[1])
        self.assertEqual(self.browser.texts("#source .cycles")[3], f"{cycles / 1000:.3g}K")
        self.assertRegex(self.text("#yeti-scope"), r"the 1 PE with variant \d of swap, which has 2")

    def test_a_fault_opens_on_the_first_pe_to_fault(self):
        self.show({"k.w": "u16 column[1] address(0x7c46);\nxp v[n=1];\ni in [0, 90 - (xp)column[0]) v[0] = v[0] * v[0] + 1;\n"
                          "v[0] = 7 / (((xp)column[0] - 2) * ((xp)column[0] - 5));\n",
                   "bench.paint": "code(rect(0 0 8 1) 'k)"}, status=5)
        self.assertEqual(self.text("#inspector h3"), "PE (5, 0)")
        self.assertIn("7 / ", self.text("#source .linked"))

    def test_a_long_list_says_what_it_leaves_out(self):
        waits = "".join(f"if (column[0] == {x}) v[{x}] <- rx[];\n" for x in range(60))
        self.show({"k.w": "u16 column[1] address(0x7c46);\nxp socket rx;\nxp v[n=60];\n" + waits,
                   "bench.paint": "let c = color()\npaint(code(rect(0 0 60 1) 'k [rx:c]) c [C>C])"}, status=3)
        self.browser.click(".stuck .more", "52 left")
        self.assertEqual(len(self.browser.texts(".stuck .entry")), 60)

    def test_names_and_source_stay_text(self):
        name = MARKUP.replace("/", "")
        self.show({f"{name}.w": f"xp v[n=1];\nv[0] = v[0] + 1; // {MARKUP}\n",
                   f"{name}.paint": f'name(code(tile() "{name}") "{MARKUP}")'},
                  layout=f"{name}.paint")
        self.assertEqual(self.text("#title"), f"{name}.paint")
        self.assertIn(f"{name}, in {MARKUP}", self.text("#inspector"))
        self.browser.click("#layers button", "Critical path")
        for part in ("#source", "#fields option", ".visit"):
            self.assertIn(MARKUP, self.text(part))
        self.assertFalse(self.browser.evaluate("window.hacked || document.images.length"))

    def test_only_kernel_sources_are_copied(self):
        self.paint({"notes.txt": "private words\n", "bench.paint": "code(tile() 'k)",
                    "k.yeti": "task main id(8) status(active) {\n    nop; //@notes.txt:1\n}\n"})
        self.command("simfabric", "elf=image", "report=run.html")
        self.assertNotIn("private words", Path("run.html").read_text())
        self.browser.open("run.html")
        self.assertIn("nop", self.text("#yeti"))

    def test_a_large_mesh_makes_a_small_page_that_hides_nothing(self):
        self.show({**CIRCLE, "k.w": "xp v[n=1];\nv[0] = v[0] + 1;\n",
                   "give.w": "xp socket to;\nxp v[n=1];\nto[] <- 1;\ni in [0, 30000) v[0] = v[0] * v[0] + 1;\n",
                   "bench.paint": """let c = color()
                       union(paint(code(tile() 'give [to:c]) c [C>R]) paint(code(rect(1 0 1 1) 'idle [from:c]) c [L>C])
                             code(rect(1 1 299 249) 'k))"""})
        self.assertLess(os.path.getsize("run.html"), 200_000)
        self.assertIn("74,453", self.text("#totals"))
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 800)
        self.browser.click("#layers button", "Busy")
        self.assertRegex(self.text("#legend"), r"^0\.000*[1-9]\d*% (100|99\.\d)%")
        self.browser.click("#place")
        self.browser.press(*"300, 0", "Enter")
        self.assertIn("to (299, 249)", self.browser.evaluate("document.getElementById('place').validationMessage"))
        self.browser.evaluate("document.getElementById('place').select()")
        self.browser.press(*"1, 0", "Enter")
        self.await_address("pe=1,0.*view=1.5,0.5,48")
        self.assertRegex(self.text(".spent .fact"), r"waiting to receive [1-9]\d? ")


if __name__ == "__main__":
    if not PROGRAM:
        print("skipped: no chromium on PATH, and REPORT_BROWSER names no other")
        sys.exit(77)
    unittest.main()
