"""Profiles and traces. Costs are in hand-written Yeti, so they can be counted."""

import json
import re
import unittest
from collections import namedtuple
from pathlib import Path

from support import CALLS, PAIR, CommandTest, pair_settings

COUNT = """xp v[n=2];
again: add16 R0 = R0, 1;    //@lib.w:2[bump] < @top.w:7
    lt16 P0 = R0, 10;       //@top.w:6
    P0? jnc again;          //@top.w:6
    term;                   //@top.w:9
"""


# A PE with two sends under way at once.
TWO_SENDS = {
    "give.yeti": """oqueue a register(OQ0); oqueue b register(OQ1);
        send s register(T20) = {.qid=a, .length=100, .upr=HIGH};
        send t register(T21) = {.qid=b, .length=100, .upr=HIGH};
        imov16 [s] = 1;
        imov16 [t] = 2;""",
    "bench.paint": """let [a b] = color()
        paint(paint(code(tile() 'give [a:a b:b]) a [C>R]) b [C>L])""",
}

# Two PEs send on a color each, and both colors leave the second by one link.
ONE_LINK = {
    "give.w": "xp socket tx;\ni in [0, 500) tx[] <- 1;\n",
    "bench.paint": """let [a b] = color()
        hstack(paint(code(tile() 'give [tx:a]) a [C>R])
               paint(paint(code(tile() 'give [tx:b]) a [L>R]) b [C>R]))""",
}

Row = namedtuple("Row", "computing moving sending receiving contended", defaults=(0,) * 5)


class Profiles(CommandTest):
    def rows(self, *words, status=0):
        """Each line's cycles, in the order printed."""
        text = self.command("tungsten", "run", *words, "--profile", status=status).stdout
        found = re.findall(r"%((?: +\d+){5})  (\S+)", text)
        return {name: Row(*map(int, cycles.split())) for cycles, name in found}, text

    def test_lines_calls_and_instructions(self):
        self.write({"k.yeti": COUNT})
        rows, text = self.rows("k.yeti")
        self.assertEqual(list(rows.items()),
                         [("top.w:6", Row(58)), ("lib.w:2[bump]", Row(10)),
                          ("top.w:9", Row(1)), ("top.w:7", Row(10))])
        self.assertRegex(text, r"\n +10 +48( +0){4} +P0\? jnc again;")
        self.assertIn("69 computing", text)

    def test_stalls_and_vectors_add_up_to_the_run(self):
        self.write({"k.yeti": """sp a[64]; vector v = {.base=a, .length=64};
            fadds D0 = D0, 1; fmuls D0 = D0, 3; st32 [a] = D0; ld32 D2 = [a];
            lds0wds T00 = [v]; fmuls [T00] = [T00], D2; add32 D0 = D0, 0x12345678;"""})
        _, text = self.rows("k.yeti")
        finished = self.command("tungsten", "debug", "k.yeti", input="run").stdout
        self.assertIn(f"after {re.search(r'([0-9]+) computing', text)[1]} cycles", finished)

    def test_no_stall_is_charged_across_a_label(self):
        self.write({"k.yeti": "xp a[1];\nst16 [a] = R0;\nagain: ld16 R1 = [a];\nterm;\n"})
        self.assertEqual(self.rows("k.yeti")[0]["k.yeti:3"], Row(1))

    def test_a_trace_changes_no_profile(self):
        """Traced PEs run one by one, and others in gangs."""
        self.write({**PAIR, "k.w": CALLS})
        for words, status in ((["k.w"], 0), (pair_settings(50, 3), 0),
                              ((*pair_settings(50, 3), "--cycles", "301"), 4)):
            self.assertEqual(self.rows(*words, status=status),
                             self.rows(*words, "--trace", "t.json", status=status))

    def test_waiting_is_charged_to_the_side_that_waits(self):
        self.write(PAIR)
        rows, _ = self.rows(*pair_settings(200, 1))
        take, give = rows["take.yeti:12"], rows["give.yeti:11"]
        self.assertAlmostEqual(take.moving, 100, delta=5)
        self.assertAlmostEqual(take.receiving, 1400, delta=20)
        self.assertEqual((take.sending, give.sending, give.receiving), (0, 0, 0))
        give = self.rows(*pair_settings(1, 200))[0]["give.yeti:11"]
        self.assertAlmostEqual(give.sending, 1400, delta=30)
        self.assertEqual(give.receiving, 0)

    def test_a_stuck_thread_waits_to_the_end(self):
        self.write({**PAIR, "give.yeti": PAIR["give.yeti"].replace("imov16 [s] = 7;", "")})
        rows, _ = self.rows(*pair_settings(200, 1), status=3)
        self.assertAlmostEqual(rows["take.yeti:12"].receiving, 1400, delta=20)

    def test_a_busy_ramp_is_shown_apart(self):
        self.write(TWO_SENDS)
        rows, text = self.rows("bench.paint")
        self.assertAlmostEqual(rows["give.yeti:5"].contended, 100, delta=3)
        self.assertEqual((rows["give.yeti:4"].contended, rows["give.yeti:5"].sending), (0, 0))
        self.assertNotIn("Busy links", text)

    def test_a_busy_link_is_shown_apart(self):
        self.write(ONE_LINK)
        text = self.rows("bench.paint")[1]
        waited = int(re.search(r"100.0% +(\d+)  \(1, 0\)", text)[1])
        self.assertAlmostEqual(waited, 1000, delta=30)

    def test_a_pe_computes_for_no_longer_than_the_run(self):
        self.write({"k.w": """sp socket tx, rx;  sp a[n=2000], b[n=2000], c[n=2000];
            parallel { i in [0, 2000) tx[] <- a[i] * 2.0;  i in [0, 2000) b[i] <- rx[] * 3.0;
                       i in [0, 2000) c[i] <- c[i] * 5.0; }""",
                    "bench.paint": "let c = color()\npaint(code(tile() 'k [tx:c rx:c]) c [C>C])"})
        for cap, status in ((100000, 0), (500, 4)):
            text = self.rows("bench.paint", "--log", "--cycles", str(cap), status=status)[1]
            cycles = int(re.search(r"cycles=(\d+)", text)[1]) - 50 * (status == 0)
            self.assertAlmostEqual(int(re.search(r"(\d+) computing", text)[1]), cycles - 20, delta=20)

    def test_a_relay_is_counted_once(self):
        self.write({"k.w": "xp socket tx, rx;\ni in [0, 1000) tx[] <- rx[];\n", "in.bin": "\0" * 4000,
                    "bench.paint": """let a = color(0)  let b = color(1)
                        paint(paint(code(tile() 'k [rx:a tx:b]) a [L>C]) b [C>R])"""})
        rows, _ = self.rows("bench.paint", "--feed", "0,0,L,0:in.bin", "--collect", "0,0,R,1:out.bin")
        self.assertAlmostEqual(sum(rows["k.w:2"]), 1010, delta=10)

    def test_watching_changes_nothing(self):
        self.paint(PAIR, "GIVE=30", "TAKE=3")
        self.command("simfabric", "elf=image", "core=plain")
        self.command("simfabric", "elf=image", "core=watched", "profile-out=p.txt", "trace=t.json")
        self.assertEqual(Path("plain").read_bytes(), Path("watched").read_bytes())
        self.assertIn("give.yeti:10", Path("p.txt").read_text())

    def test_the_terminal_gets_the_hottest_and_the_file_all(self):
        self.write({"k.yeti": "nop;\n" * 300 + "idiv16 R0 = R0, 3;\n"})
        rows, text = self.rows("k.yeti", "--profile-out", "all.txt")
        self.assertEqual((len(rows), next(iter(rows))), (25, "k.yeti:301"))
        self.assertEqual(text.count("//@"), 200)
        self.assertRegex(text, r"idiv16 .*//@")
        self.assertEqual(Path("all.txt").read_text().count("//@"), 302)


class Traces(CommandTest):
    def events(self, *words, **options):
        self.command("tungsten", "run", *words, "--trace", "t.json", **options)
        return json.loads(Path("t.json").read_text())["traceEvents"]

    def spans(self, *words, **options):
        return [(event["pid"], event["name"], event["ts"], event["dur"])
                for event in self.events(*words, **options) if event["ph"] == "X"]

    def test_an_event_is_a_stretch_on_one_line(self):
        self.write({"k.yeti": COUNT})
        spans = self.spans("k.yeti")
        self.assertEqual(spans[:2], [(1, "lib.w:2[bump] < @top.w:7", 0, 1), (1, "top.w:6", 1, 6)])
        self.assertEqual((len(spans), spans[-1]), (21, (1, "top.w:9", 68, 1)))

    def test_the_window(self):
        self.write(PAIR)
        words = pair_settings(200, 1)
        self.assertEqual(self.spans(*words, "--trace-area", "1,0,1,1", "--trace-cycles", "100,300"),
                         [(2, "wait to receive, take.yeti:12", 100, 200)])
        self.command("tungsten", "run", *words, "--trace", "t.json", "--trace-area", "2,0,1,1",
                     status=1, says="outside the mesh")
        self.assertFalse(Path("t.json").exists())
        self.command("tungsten", "run", *words, "--trace", "t.json", "--trace-cycles", "5",
                     status=2)

    def test_names_stay_text(self):
        self.write({"k.yeti": 'task `"}\\\\` id(8) { nop; } //@a"\\.w:1\n'})
        events = self.events("k.yeti")
        self.assertEqual((events[1]["args"]["name"], events[2]["name"]), ('"}\\', 'a"\\.w:1'))


if __name__ == "__main__":
    unittest.main()
