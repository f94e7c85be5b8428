"""Profiles, traces and the debugger. Costs are in hand-written Yeti, so they can be counted."""

import json
import os
import pty
import re
import subprocess
import unittest
from pathlib import Path

from support import STUCK, STUCK_LAYOUT, CommandTest

COUNT = """xp v[n=2];
again: add16 R0 = R0, 1;    //@lib.w:2[bump] < @top.w:7
    lt16 P0 = R0, 10;       //@top.w:6
    P0? jnc again;          //@top.w:6
    term;                   //@top.w:9
"""

# A sender and a receiver of 100 values, each of which first idles for its DELAY trips.
DELAY = "param DELAY; xp v[n=100];\nwait: add16 R0 = R0, 1; lt16 P0 = R0, DELAY; P0? jnc wait;\n"
PAIR = {
    "give.yeti": DELAY + "oqueue tx register(OQ0); send s register(T20) = {.qid=tx, .length=100};"
                         "imov16 [s] = 7;\n",
    "take.yeti": DELAY + "iqueue rx register(IQ0); recv r register(T00) = {.qid=rx, .length=100};"
                         "vector to register(T20) = {.base=v}; imov16 [to] = [r];\n",
    "bench.paint": """let c = color()
        hstack(paint(code(tile() 'give [DELAY:GIVE tx:c]) c [C>R])
               paint(code(tile() 'take [DELAY:TAKE rx:c]) c [L>C]))""",
}

CALLS = """xp out[n=3];
typedef struct { sp x; xp y[2]; } point;
point p[n=2];
function twice(xp v) -> xp {
    xp doubled = v + v;
    return doubled;
}
xp v = 100;
p[1].x = 1.5;
p[1].y[1] = 7;
i in [0, 3) {
    out[i] = twice(i + 1);
    v = v + 1;
}
"""

NESTED = """local u16 stack[8];
task main {
    imov16 SP = stack + 8;
    imov16 R1 = 5;
    call outer;
    nop;
}
handler outer {
    st32 [--SP] = D0;       //@nest.yeti:9[outer]
    sub16 SP = SP, 2;       //@nest.yeti:10[outer]
    st16 [SP+1] = 42;       //@nest.yeti:11[outer]
    call inner;             //@nest.yeti:12[outer]
    add16 SP = SP, 4;       //@nest.yeti:13[outer]
    jmp [SP++];             //@nest.yeti:14[outer]
}
handler inner { imov16 R1 = 9; ret: jmp [SP++]; } //@nest.yeti:16[inner]
variable xp kept at([SP+1]) scope(outer+6, outer+8); //@nest.yeti:11[outer]
variable xp held at(R1) scope(main+4, outer);
"""


def pair_settings(give, take):
    return "bench.paint", "--set", f"GIVE={give}", "--set", f"TAKE={take}"


class Profiles(CommandTest):
    def rows(self, *words, status=0):
        """Each line's computing, sending and receiving cycles, in the order printed."""
        text = self.command("tungsten", "run", *words, "--profile", status=status).stdout
        found = re.findall(r"% +(\d+) +(\d+) +(\d+)  (\S+)", text)
        return {name: tuple(map(int, cycles)) for *cycles, name in found}, text

    def test_lines_calls_and_instructions(self):
        self.write({"k.yeti": COUNT})
        rows, text = self.rows("k.yeti")
        self.assertEqual(list(rows.items()),
                         [("top.w:6", (40, 0, 0)), ("lib.w:2[bump]", (10, 0, 0)),
                          ("top.w:9", (1, 0, 0)), ("top.w:7", (10, 0, 0))])
        self.assertRegex(text, r"\n +10 +30 +0 +0 +P0\? jnc again;")
        self.assertIn("51 computing", text)

    def test_stalls_and_vectors_add_up_to_the_run(self):
        self.write({"k.yeti": """sp a[64]; vector v = {.base=a, .length=64};
            fadds D0 = D0, 1; fmuls D0 = D0, 3; st32 [a] = D0; ld32 D2 = [a];
            lds0wds T00 = [v]; fmuls [T00] = [T00], D2; add32 D0 = D0, 0x12345678;"""})
        _, text = self.rows("k.yeti")
        finished = self.command("tungsten", "debug", "k.yeti", input="run").stdout
        self.assertIn(f"after {re.search(r'([0-9]+) computing', text)[1]} cycles", finished)

    def test_no_stall_is_charged_across_a_label(self):
        self.write({"k.yeti": "xp a[1];\nst16 [a] = R0;\nagain: ld16 R1 = [a];\nterm;\n"})
        self.assertEqual(self.rows("k.yeti")[0]["k.yeti:3"], (1, 0, 0))

    def test_counted_instructions_agree_with_reported_ones(self):
        """A trace hears of every instruction, and a profile alone only of vectors."""
        self.write({**PAIR, "k.w": CALLS})
        for words, status in ((["k.w"], 0), (pair_settings(50, 3), 0),
                              ((*pair_settings(50, 3), "--cycles", "301"), 4)):
            self.assertEqual(self.rows(*words, status=status),
                             self.rows(*words, "--trace", "t.json", status=status))

    def test_waiting_is_charged_to_the_side_that_waits(self):
        self.write(PAIR)
        for timing in ("fast", "exact"):
            rows, _ = self.rows(*pair_settings(200, 1), "--timing", timing)
            self.assertAlmostEqual(rows["take.yeti:3"][0], 100, delta=5)
            self.assertAlmostEqual(rows["take.yeti:3"][2], 1000, delta=20)
            self.assertEqual((rows["take.yeti:3"][1], *rows["give.yeti:3"][1:]), (0, 0, 0))
            rows, _ = self.rows(*pair_settings(1, 200), "--timing", timing)
            self.assertAlmostEqual(rows["give.yeti:3"][1], 1000, delta=30)
            self.assertEqual(rows["give.yeti:3"][2], 0)

    def test_a_stuck_thread_waits_to_the_end(self):
        self.write({**PAIR, "give.yeti": PAIR["give.yeti"].replace("imov16 [s] = 7;", "")})
        rows, _ = self.rows(*pair_settings(200, 1), status=3)
        self.assertAlmostEqual(rows["take.yeti:3"][2], 1000, delta=20)

    def test_watching_changes_nothing(self):
        self.paint(PAIR, "GIVE=30", "TAKE=3")
        self.command("simfabric", "elf=image", "core=plain")
        self.command("simfabric", "elf=image", "core=watched", "profile-out=p.txt", "trace=t.json")
        self.assertEqual(Path("plain").read_bytes(), Path("watched").read_bytes())
        self.assertIn("give.yeti:2", Path("p.txt").read_text())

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
        self.assertEqual(spans[:2], [(1, "lib.w:2[bump] < @top.w:7", 0, 1), (1, "top.w:6", 1, 4)])
        self.assertEqual((len(spans), spans[-1]), (21, (1, "top.w:9", 50, 1)))

    def test_the_window(self):
        self.write(PAIR)
        words = pair_settings(200, 1)
        self.assertEqual(self.spans(*words, "--trace-area", "1,0,1,1", "--trace-cycles", "100,300"),
                         [(2, "wait to receive, take.yeti:3", 100, 200)])
        self.command("tungsten", "run", *words, "--trace", "t.json", "--trace-area", "2,0,1,1",
                     status=1, says="outside the mesh")
        self.assertFalse(Path("t.json").exists())
        self.command("tungsten", "run", *words, "--trace", "t.json", "--trace-cycles", "5",
                     status=2)

    def test_the_size_is_bounded(self):
        self.write({"k.yeti": "again: add32 D0 = D0, 1;\nlt32 P0 = D0, 200000; P0? jnc again;\n"})
        spans = self.spans("k.yeti", says="the trace ends at cycle")
        self.assertEqual(len(spans), 200000)
        self.assertTrue(all(a[2] + a[3] == b[2] for a, b in zip(spans, spans[1:])))

    def test_names_stay_text(self):
        self.write({"k.yeti": 'task `"}\\\\` id(8) { nop; } //@a"\\.w:1\n'})
        events = self.events("k.yeti")
        self.assertEqual((events[1]["args"]["name"], events[2]["name"]), ('"}\\', 'a"\\.w:1'))


class Debugging(CommandTest):
    def debug(self, words, commands, *expected):
        """The parts must come in this order. An error counts only where it is expected."""
        text = subprocess.run(("tungsten", "debug", *words), input=commands.replace("; ", "\n"),
                              text=True, env=self.env, check=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT).stdout
        self.assertRegex(text, "(?s)" + ".*".join(map(re.escape, expected)))
        self.assertEqual(text.count("error:"), "".join(expected).count("error:"), text)
        return text

    def test_variables_follow_the_frame(self):
        self.write({"k.w": CALLS})
        self.debug(["k.w"],
                   "b twice; r; c; p v; bt; up; p v; p i; p doubled; p out[i - 1]; d; c; p out",
                   "v = 2\n", "#0  twice at k.w:5", "#1  k.w:12", "v = 101\n", "i = 1\n",
                   "error: 'doubled' is not in scope", "out[i - 1] = 2\n",
                   "finished", "out = 2 4 6")

    def test_parameters_and_two_calls_on_one_line(self):
        self.write({"k.w": "xp param N;\nsp param F = 0.5;\nfunction f(xp v) -> xp {\n    return v * N;\n}\n"
                           "xp o[n=1];\no[0] = f(1) + f(2) + F;\n"})
        self.debug(["k.w", "--set", "N=-3"], "b 7; b f; r; c; p v; p N; c; p v; c; p F",
                   "7\to[0]", "v = 1\n", "N = -3\n", "v = 2\n", "finished", "F = 0.5\n")

    def test_records_and_bad_expressions(self):
        self.write({"k.w": CALLS})
        self.debug(["k.w"], "r; p p; p p[1].y[1]; p/x p[1].x; p p[2]; p p.x; p ou; p out +; c",
                   "p = {x = 0, y = 0 0} {x = 1.5, y = 0 7}", "= 7\n", "= 0x3fc00000",
                   "error: the subscript 2 is outside 0..1", "error: this has no member", "error:",
                   "did you mean 'out'", "error: expected the end", "error: the run has ended")

    def test_arithmetic_and_conditions(self):
        self.write({"k.w": "sp x[n=3] = {0.3, 0.1, 0.1};\nhp h[n=1] = {0.1};\nxp v[n=3];\n"
                           "i in [0, 3) {\n    v[i] = 5;\n}\n"})
        self.debug(["k.w"], "b 5 if x[i] == 0.1 && h[0] == 0.1 && i < 2 || i * 2 == 9; r; p i; "
                            "p v[i - 1] * 2 + 1; p 2 * x[i]; p/x 16; p 1 + 0.5; p i i; c",
                   "i = 1\n", "1 = 11\n", "] = 0.2\n", "= 0x00000010", "= 1.5\n",
                   "error: expected the end", "finished")

    def test_running_again_shows_the_edited_source(self):
        self.write({"k.w": "xp v[n=1];\nv[0] = 1;\n"})
        with subprocess.Popen(("tungsten", "debug", "k.w"), text=True, bufsize=1,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as debugger:
            debugger.stdin.write("b 2\nr\n")
            next(line for line in debugger.stdout if "v[0] = 1" in line)
            self.write({"k.w": "xp v[n=1];\nv[0] = 2;\n"})
            self.assertIn("v[0] = 2", debugger.communicate("r\n")[0])

    def test_step_next_and_finish(self):
        self.write({"k.w": CALLS})
        text = self.debug(["k.w"], "tb 12; r; n; n; n; s; s; finish; n")
        self.assertEqual(re.findall(r"^(\d+)\t", text, re.M),
                         ["12", "13", "11", "12", "5", "6", "12", "13"])

    def test_watchpoints_conditions_and_running_again(self):
        self.write({"k.w": CALLS})
        self.debug(["k.w"], "watch out; b 13 if i == 1; r; c; p v; r; i b",
                   "Watchpoint 1: out[0]\nOld value = 0\nNew value = 2", "out[1]", "Breakpoint 2, ",
                   "v = 101", "out[0]", "on out, PE (0, 0); hits: 1", "hits: 0")

    def test_subroutines_are_unwound_and_their_callers_registers_refused(self):
        self.write({"nest.yeti": NESTED})
        self.debug(["nest.yeti"],
                   "b 5; r; p held; b ret; c; bt; up; p kept; up; p held; f 0; finish; n 2",
                   "held = 5", "#0  inner", "#1  outer at nest.yeti:12", "#2  nest.yeti:5\n",
                   "kept = 42", "error: 'held' is not available", "nest.yeti:13", "nest.yeti:6")

    def test_pes_queues_and_descriptors(self):
        self.write(PAIR)
        self.debug(pair_settings(1, 200),
                   "b wait pe 1,0 if R0 == 150; r; i queues; pe 0,0; i threads; i desc; pe 2,0",
                   "PE (1, 0), thread 8, cycle 750", "IQ0  rx, color ",
                   ": 0x00000007", "sending on tx",
                   "T20  send {.length=100, .qid=OQ0}", "error: PE (2, 0) has no kernel")

    def test_stepping_one_pe_leaves_the_count_of_cycles_alone(self):
        self.write(PAIR)
        plain = re.search(r"finished after \d+", self.debug(pair_settings(9, 5), "r"))[0]
        self.debug(pair_settings(9, 5), "si 7; pe 1,0; si 9; c", plain)

    def test_a_step_stays_on_its_pe_and_a_loop_on_one_line_stops_each_trip(self):
        self.write({"k.w": "xp v[n=2];\ni in [0, 2) v[i] = 5;\nv[0] = 1;\n",
                    "bench.paint": "code(rect(0 0 3 1) 'k)"})
        text = self.debug(["bench.paint"], "b 3; r; n")
        self.assertNotIn("PE (1, 0)", text)
        self.debug(["k.w"], "b 2 if v[0] == 5; r; p v", "v = 5 0")

    def test_far_breakpoints_and_watchpoints_are_met_in_time_order(self):
        self.write({"k.yeti": "param TRIPS; xp v[n=1];\n"
                              "again: add32 D0 = D0, 1; lt32 P0 = D0, TRIPS; P0? jnc again;\n"
                              "st16 [v] = 7;\nnop;\nnop;\n",
                    "bench.paint": "hstack(code(tile() 'k [TRIPS:2000000])"
                                   "       code(tile() 'k [TRIPS:1000000]))"})
        self.debug(["bench.paint"], "b 3; r; p D0; c; p D0; si; p v",
                   "Breakpoint 1, PE (1, 0)", "D0 = 1000000", "Breakpoint 1, PE (0, 0)",
                   "D0 = 2000000", "v = 7")
        self.debug(["bench.paint"], "watch v; r; n", "New value = 7", "4\tnop;", "5\tnop;")

    def test_a_kernel_that_ran_without_breakpoints_can_be_stopped_again(self):
        loop = "again: add32 D0 = D0, 1;\nlt32 P0 = D0, {}; P0? jnc again;\nnop;\n"
        self.write({"a.yeti": loop.format(2000000), "b.yeti": loop.format(30000000),
                    "bench.paint": "hstack(code(tile() 'a) code(tile() 'b))"})
        self.debug(["bench.paint"], "b a.yeti:3; r; tb b.yeti:2; c; b b.yeti:3; c; p D0; c",
                   "a.yeti:3", "Breakpoint 2, PE (1, 0)", "Breakpoint 3, ", "D0 = 30000000",
                   "finished after 180000002 cycles")

    def test_names_of_other_pes_and_of_the_map(self):
        self.write({"a.w": "xp a[n=1];\n", "b.w": "xp b[n=1];\nb[0] = 4;\n",
                    "bench.paint": "hstack(code(tile() 'a) name(code(rect(0 0 2 1) 'b) 'east))"})
        self.debug(["bench.paint"], "r; p b; p east.b",
                   "error: this PE has nothing named 'b'", "'pe 1,0'", "east.b = 4 4")

    def test_it_stops_at_a_fault(self):
        self.write({"k.w": "xp a[n=2] = {7, 0};\nxp d = a[1];\na[0] = a[0] / d;\n"})
        self.debug(["k.w", "--core", "core"], "r; p d",
                   "faulted", "by zero", "3\ta[0] = a[0] / d;", "d = 0")
        self.debug(["core"], "p d", "by zero", "3\ta[0] = a[0] / d;", "d = 0")

    def test_a_deadlock_and_its_core(self):
        self.write({"stuck.w": STUCK, "bench.paint": STUCK_LAYOUT})
        self.debug(["bench.paint", "--core", "core"], "r; bt", "deadlocked", "#0  stuck.w:3")
        self.debug(["core"], "p v; i threads; c",
                   "Deadlock", "stuck.w:3", "v = 5", "receiving on rx", "deadlocked")

    def test_on_a_terminal_an_empty_line_repeats(self):
        self.write({"k.yeti": "add16 R0 = R0, 1;\n" * 5})
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        os.write(ours, b"step\n\n\nprint R0\nquit\n")
        self.command("tungsten", "debug", "k.yeti", stdin=theirs, says=("(tungsten) ", "R0 = 3"))


if __name__ == "__main__":
    unittest.main()
