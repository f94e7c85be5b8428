"""`tungsten debug`, driven from a pipe and from a terminal."""

import os
import pty
import re
import subprocess
import unittest

from support import CALLS, PAIR, STUCK, STUCK_LAYOUT, CommandTest, pair_settings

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

    def test_brackets_division_and_operands_that_cannot_matter(self):
        self.write({"k.w": "sp x[n=2] = {3, 4};\nxp v[n=3];\ni in [0, 3) {\n    v[i] = i - 9;\n}\n"})
        self.debug(["k.w"], "b 4 if i > 0 && (v[i - 1] / i == -4 || !(i % 3)); r; p i; p (x[0] + x[1]) / 2; "
                            "p v[0] / 2; p v[0] % 2; p -v[0] / 2.0; p 1 + 2 * 3 < 8 == 1; p 1 / (i - 2); p (i; "
                            f"p {'(' * 101}1{')' * 101}",
                   "i = 2\n", "/ 2 = 3.5\n", "/ 2 = -5\n", "% 2 = 1\n", "/ 2.0 = 4.5\n", "== 1 = 1\n",
                   "error: integer division by zero", "error: expected ')'", "error: this is nested deeper")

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

    def test_raw_memory_and_registers(self):
        self.write({"k.yeti": "u16 v[2] address(4);\nst16 [v + 1] = 0xbeef;\nimov32 D2 = 0x3fc00000;\nnop;\n"})
        self.debug(["k.yeti"], "b 4; r; x/2 v; x 5; x/2 0x5fff; x 70000; i reg; p (sp)D2; p (xp)D2",
                   "0x0004: 0000 beef\n", "0x0005: beef\n", "error: 2 words from 0x5fff are not all in memory",
                   "error: 70000 is not an address", "R3 0x3fc0  16320", "(sp)D2 = 1.5\n",
                   "error: (xp) applies only to a register of its width")

    def test_listing_source_and_instructions(self):
        self.write({"k.w": CALLS})
        text = self.debug(["k.w"], "start; list; list; list 99; disassemble 1",
                          "error: k.w has no line 99", "=> 0x", "st16 [v] = 0x64;")
        self.assertEqual(list(map(int, re.findall(r"^(\d+)\t", text, re.M))), [8, *range(3, 15)])

    def test_breakpoints_are_placed_and_deleted(self):
        self.write({"k.w": CALLS})
        text = self.debug(["k.w"], "b 13; b 4; b 99; b *0x9; d 1; d 7; i b; r; c; c; c",
                          "Line 4 has no code; taking line 5", "error: there is no code at or after k.w:99",
                          "error: no instruction starts at 0x9", "error: there is no breakpoint 7",
                          "Breakpoint 2 at k.w:4; hits: 0", "finished")
        self.assertEqual(re.findall(r"Breakpoint (\d),", text), ["2"] * 3)

    def test_a_watched_local_is_dropped_when_another_takes_its_place(self):
        self.write({"k.w": "xp o[n=2];\n{ xp a[15000];\na[1] = 5;\no[0] = a[1]; }\n"
                           "{ xp b[15000];\nb[1] = 6;\no[1] = b[1]; }\n"})
        self.debug(["k.w"], "b 3; r; watch a; c; c", "New value = 5", "a has left its scope", "finished")

    def test_choosing_what_is_not_there(self):
        self.write({"k.w": CALLS})
        self.debug(["k.w"], "b twice; r; up; down; down; thread 3; thread 8; c x; contniue; help",
                   "#1  k.w:12", "#0  twice", "error: the frames are 0 to 1", "error: thread 3 is not under way",
                   "thread 8, cycle", "error: 'x' is not a whole number", "error: 'contniue' is not a command",
                   "did you mean 'continue'", "info queues")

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
                   "PE (1, 0), thread 8, cycle 1050", "IQ0  rx, color ",
                   ": 0x00000007", "sending on tx",
                   "T20  send {.length=100, .qid=OQ0}", "error: PE (2, 0) has no kernel")

    def test_a_fifo_shows_what_it_holds_after_it_has_wrapped(self):
        self.write({"k.w": "xp room[3], v[1];\nxp fifo q = {.mem=room};\nq[] <- 1; q[] <- 2; v[0] <- q[];\n"
                           "q[] <- 3; q[] <- 4;\nv[0] <- q[];\n"})
        self.debug(["k.w"], "b 5; r; i queues", ": 0x00000002 0x00000003 0x00000004\n")

    def test_each_end_of_a_full_route_shows_only_its_own_queue(self):
        self.write(PAIR)
        text = self.debug(pair_settings(1, 200), "b wait pe 1,0 if R0 == 150; r; i queues; pe 0,0; i queues")
        held = [line.count("0x00000007") for line in text.splitlines() if re.search(r"[IO]Q0 ", line)]
        self.assertEqual(held, [8, 9])

    def test_stepping_one_pe_leaves_the_count_of_cycles_alone(self):
        self.write(PAIR)
        plain = re.search(r"finished after \d+", self.debug(pair_settings(9, 5), "r"))[0]
        self.debug(pair_settings(9, 5), "si 7; pe 1,0; si 8; c", plain)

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

    def test_a_mesh_on_several_threads_stops_at_the_earliest_pe_of_any(self):
        self.write({"k.yeti": "param TRIPS;\nagain: add32 D0 = D0, 1; lt32 P0 = D0, TRIPS; P0? jnc again;\nnop;\n",
                    "bench.paint": "union(code(rect(0 0 32 31) 'k [TRIPS:30000])"
                                   "      code(tile(5 31) 'k [TRIPS:20000]))"})
        self.debug(["bench.paint", "--threads", "2"], "b 3; r; pe 9,2; p D0; c; p D0",
                   "Breakpoint 1, PE (5, 31)", "D0 = 20000", "Breakpoint 1, ", "D0 = 30000")

    def test_a_kernel_that_ran_without_breakpoints_can_be_stopped_again(self):
        loop = "again: add32 D0 = D0, 1;\nlt32 P0 = D0, {}; P0? jnc again;\nnop;\n"
        self.write({"a.yeti": loop.format(2000000), "b.yeti": loop.format(30000000),
                    "bench.paint": "hstack(code(tile() 'a) code(tile() 'b))"})
        self.debug(["bench.paint"], "b a.yeti:3; r; tb b.yeti:2; c; b b.yeti:3; c; p D0; c",
                   "a.yeti:3", "Breakpoint 2, PE (1, 0)", "Breakpoint 3, ", "D0 = 30000000",
                   "finished after 240000000 cycles")

    def test_a_stop_after_a_long_run_shows_other_pes_at_its_cycle(self):
        loop = "again: add32 D0 = D0, 1;\nlt32 P0 = D0, {}; P0? jnc again;\nnop;\n"
        self.write({"a.yeti": loop.format(1000000), "b.yeti": loop.format(3000000),
                    "bench.paint": "hstack(code(tile() 'a) code(tile() 'b))"})
        self.debug(["bench.paint"], "b a.yeti:3; r; pe 1,0; p D0", "a.yeti:3", "D0 = 1000000\n")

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
