"""What a run says when it ends badly."""

import unittest
from pathlib import Path

from neighbours import PAIR, SOCKETS, MachineTest
from support import caps, kernel


class Endings(MachineTest):
    WAITS = "xp v[n=1];\nv[0] <- rx[];\n"

    def test_a_circle_of_receivers_is_listed(self):
        self.pair(self.WAITS + "tx[] <- 1;", self.WAITS + "tx[] <- 2;", status=3, says=(
            "the last for the first:\n  (0, 0): a.w:3: waits to receive on rx (color 3)\n"
            "  (1, 0): b.w:3: waits to receive on rx (color 2)"))

    def test_a_sender_may_jam_before_it_has_used_its_fifo(self):
        self.pair("k in [0, ∞) tx[] <- 1;", """xp store[2], v[n=1];  xp fifo held = {.mem=store};
            j in [0, 100) tx[] <- 1;  v[0] <- held[];""", status=3, says="waits to send")

    def test_a_long_circle_is_cut_short(self):
        ring = """let [rx link] = color()
            colorpair(union(code(rect(0 0 2 8) 'k [rx:rx tx:rx])
                paint(rect(0 0 1 7) link [CXU]) paint(tile(0 7) link [CXR]) paint(rect(1 1 1 7) link [CXD]) paint(tile(1 0) link [CXL])
                paint(rect(0 1 1 7) rx [DXC]) paint(tile(1 7) rx [LXC]) paint(rect(1 0 1 7) rx [UXC]) paint(tile(0 0) rx [RXC]))
              rx link)"""
        text = self.run_files({"k.w": SOCKETS + self.WAITS + "tx[] <- 1;", "bench.paint": ring}, status=3)
        lines = text.split("the last for the first:\n")[1].splitlines()
        listed = sum("waits to receive" in line for line in lines)
        self.assertEqual(lines[listed], f"  and {16 - listed} more")

    def test_what_is_missing_at_the_far_end_is_named(self):
        self.pair(self.WAITS, "if (0) tx[] <- 1;\nxp w[n=1];\nif (w[0]) tx[] <- 1;", status=3, says="its sender, (1, 0), has finished")
        self.pair(self.WAITS, "", status=3, says="no sender: the route starts at (1, 0), where no socket sends on color 3")
        self.pair(self.WAITS, "tx[] <- 1;", layout=PAIR.replace("[C>L]", "[C>C]"), status=3,
                  says="no route: (1, 0) has no rule that carries color 3 to L")
        self.pair(self.WAITS, "tx[] <- 1;", layout=PAIR.replace("[C>L]", "[C>C; C>L]"), status=3,
                  says="the switch of color 3 at (1, 0) is not in the position to L")
        self.pair(self.WAITS, "", layout=PAIR.replace("[C>L]", "[R>L]"), status=3, says="the fabric's edge, port R of (1, 0)")

    def stream(self, first, values, says):
        Path("in.bin").write_bytes(bytes(4 * values))
        text = self.run_files({"a.w": f"xp socket rx;\nxp v[n=1];\ni in [0, {first}) v[0] <+- rx[];",
                               "b.w": "xp socket rx;\nxp v[n=1];\ni in [0, 100) v[0] <+- rx[];",
                               "k.paint": """let c = color(0)
                                   hstack(paint(code(tile() 'a [rx:c]) c [L>CR]) paint(code(tile() 'b [rx:c]) c [L>C]))"""},
                              "--feed", "0,0,L,0:in.bin", "--core", "core", status=3, says=says)
        self.assertNotIn("no sender", text)
        self.assertNotIn("no sender", self.command("tungsten", "run", "core", status=3).stderr)

    def test_a_host_stream_is_a_sender(self):
        self.stream(60, 60, "the host stream on color 0 at port L of (0, 0) is used up")
        self.stream(1, 100, ("held back at (0, 0)", "the receiver, (0, 0), has finished", "still in the host stream"))

    def test_a_multicast_that_is_held_back_is_followed_down_its_full_branch(self):
        self.run_files({"s.w": "xp socket tx;\ni in [0, 12) tx[] <- i;",
                        "a.w": "xp socket rx;\nxp v[n=1];\nv[0] <- rx[];",
                        "b.w": "xp socket rx;\nxp v[n=1];\ni in [0, 12) v[0] <+- rx[];",
                        "k.paint": """let c = color(0)
                            hstack(paint(code(tile() 's [tx:c]) c [C>R]) paint(code(tile() 'a [rx:c]) c [L>CR])
                                   paint(code(tile() 'b [rx:c]) c [L>C]))"""},
                       status=3, says=("held back at (1, 0)", "the receiver, (1, 0), has finished"))

    def test_of_routes_that_merge_the_one_with_a_sender_is_told(self):
        self.pair(self.WAITS + "v[0] <- rx[];", "tx[] <- 1;", layout=PAIR.replace("[C>L]", "[RC>L]"), status=3,
                  says="its sender, (1, 0), has finished")

    def test_a_reader_of_messages_is_not_told_that_none_has_come(self):
        text = self.run_files({"k.w": "u32 socket tx, rx;\nu32 v[n=4];\ntx[] <- 1;  tx[] <- 7;\ni in [0, 4) v[i] <- rx[];",
                               "k.paint": "let c = color(bank(0))\nmp(code(tile() 'k [tx:c rx:c]) bank(0))"},
                              "--print", "v", status=3, says=(" 7 0", "has read all that has come"))
        self.assertNotIn("no message", text)

    def yeti_pair(self, name, layout=PAIR, **checks):
        return self.run_files({"a.yeti": kernel(name), "b.yeti": kernel(name), "k.paint": layout}, **checks)

    def test_two_transfers_on_one_microthread_are_the_root_of_a_circle(self):
        self.yeti_pair("one_microthread", status=3, says=(
            "and keeps its microthread from a.yeti:11",
            "stuck:\n  (0, 0): a.yeti:11: waits for microthread 0, which is busy with a.yeti:10"))

    def test_a_transfer_behind_an_endless_one_is_a_deadlock(self):
        self.yeti_pair("one_microthread", PAIR.replace("[tx:", "[LENGTH:32767 tx:"), status=3,
                       says="a.yeti:11: waits for microthread 0")

    def test_a_circle_is_found_through_a_call_in_carbides_style(self):
        self.yeti_pair("flood_in_a_subroutine", status=3, says="a.yeti:18: waits to send")

    def test_a_stalled_neighbour_absorbs_twenty_wavelets(self):
        never = "xp v[n=1];\nif (v[0]) v[0] <- rx[];"
        self.pair("i in [0, 20) tx[] <- i;", never, says="20 orphan wavelets")
        self.pair("i in [0, 21) tx[] <- i;", never, status=3, says=("a.w:2: waits to send on tx", "its receiver, (1, 0), has finished"))

    def test_a_teardown_stops_the_color_until_it_is_resumed(self):
        self.pair("wv const DOWN = {0, 0x01c0};\ntx[] <- control(DOWN);\ntx[] <- 1;", self.WAITS, status=3,
                  says="color 2 is torn down at (1, 0)")

    def test_endless_senders_are_a_deadlock_only_in_a_circle(self):
        flood = "xp v[n=1];\nforever { i in [0, 50) tx[] <- i; i in [0, 50) v[0] <- rx[]; }"
        self.pair(flood, flood, status=3, says=("a.w:3: waits to send", "b.w:3: waits to send"))
        self.assertNotIn("Deadlock", self.pair(flood, self.WAITS, says="orphan"))

    def test_a_circle_is_found_through_subroutines_and_tasks_that_serve_several_branches(self):
        padding = "if (w[0] == 77) w[0] = w[0] * w[0] + 3;" * 40
        flood = """xp v[n=100], w[n=1];
            function give() { i in [0, 100) tx[] <- v[i];  %s }
            forever { parallel { { give();  give(); }  { v[0] = 1; } }
                      parallel { i in [0, 200) { if (rx[]) w[0] = 1; }  { v[1] = 1; } } }""" % padding
        for level in ("opt=0", "opt=1"):
            self.pair(flood, "k in [0, ∞) tx[] <- rx[];", "--toolflag", level, status=3, says="a.w:3[give]")

    def test_a_sender_in_a_subroutine_returns_only_to_its_caller(self):
        padding = "if (w[0] == 77) w[0] = w[0] * w[0] + 3;" * 40
        flood = """xp v[n=100], w[n=1];
            function give(xp count) { i in [0, count) tx[] <- v[i];  %s }
            give(1);  v[0] <- rx[];  forever { give(100); }""" % padding
        for level in ("opt=0", "opt=1"):
            self.pair(flood, "k in [0, ∞) tx[] <- rx[];", "--toolflag", level, says="orphan")

    def test_an_endless_writer_of_a_full_fifo_is_no_circle(self):
        self.run_files({"k.w": """xp store[4], table[2] = {1, 2}, v[n=3];  xp fifo q = {.mem=store};
            iterator again = i in [0, ∞) j in [0, 2) table[j];
            k in [0, ∞) q[] <- again[];  i in [0, 3) v[i] <- q[];"""}, "--print", "v", says="v = 1 2 1")

    def test_a_branch_that_spins_for_ever_lets_the_others_run(self):
        self.run_files({"k.w": "xp spun[1], v[n=1];\nparallel { forever { spun[0] <+- 1; }  v[0] <- 4; }"},
                       "--cycles", "1000", "--print", "v", says="v = 4")

    def test_like_pes_are_folded(self):
        text = self.run_files({"a.w": SOCKETS + self.WAITS, "k.paint": "let c = color()\ncode(rect(1 2 200 100) 'a [tx:c rx:c])"},
                              status=3, says=("with 20000 PEs stuck", "(1-200, 2-101): a.w:3"))
        self.assertEqual(text.count("waits to receive"), 1)

    def test_a_fault_stops_one_pe_and_the_earliest_is_told_first(self):
        divide = "xp v[n=2];\ni in [0, %d) v[1] <- v[1] * 3 + i;\nv[0] <- 1 / v[0];"
        text = self.pair(divide % 300, divide % 30, status=5, says="Fault on 2 PEs")
        self.assertLess(text.index("(1, 0): b.w:4: integer division by zero"), text.index("(0, 0): a.w:4"))

    def test_a_core_opens_after_a_transfer_faults_in_its_first_cycle(self):
        self.run_files({"k.yeti": kernel("transfer_faults_at_once")}, "--core", "core", status=5)
        self.command("simfabric", "elf=core", status=5, says="0x6000")

    def test_a_cap_stops_between_instructions_and_between_wavelets(self):
        stores = kernel("four_stores")
        self.run_files({"k.yeti": stores}, "--cycles", "3", "--print", "v", status=4, says=("v = 7 7 7 0", "k.yeti:5"))
        self.run_files({"k.yeti": stores}, "--cycles", "5", "--print", "v", says="v = 7 7 7 7")
        self.pair("xp v[n=8] = {1, 2, 3, 4, 5, 6, 7, 8};\ni in [0, 8) tx[] <- v[i];", "xp v[n=8];\ni in [0, 8) v[i] <- rx[];",
                  "--cycles", "12", "--print", "b.v", status=4, says="b.v = 1 2 3 0 0 0 0 0")

    def test_a_run_that_is_stopped_at_any_cycle_goes_on_to_the_same_core(self):
        """Each push onto the full FIFO takes the place that its own pop frees."""
        self.write({"k.w": """sp store[n=4];  sp fifo q = {.mem=store};
            i in [0, 4) q[] <- i;  i in [0, 3) q[] <- q[] * 2.0;"""})
        self.command("tungsten", "run", "k.w", "--core", "whole")
        for cap in range(1, 11):
            self.command("tungsten", "run", "k.w", "--cycles", str(cap), "--core", "part", status=4)
            self.command("tungsten", "run", "part", "--core", "part")
            self.assertEqual(Path("part").read_bytes(), Path("whole").read_bytes(), cap)

    def test_a_socket_that_shares_a_color_is_told_who_gets_the_wavelets(self):
        self.run_files({"a.w": "xp socket tx, p, q;\ntx[] <- 1;\ntx[] <- 2;\nxp v[n=1];\nv[0] <- p[] + q[];",
                        "k.paint": "let c = color(2)\npaint(code(tile() 'a [tx:c p:c q:c]) c [C>C])"},
                       status=3, says="on q (color 2)\n    an earlier socket also reads color 2")

    def test_a_cap_is_no_failure_when_only_endless_threads_are_left(self):
        self.run_files({"k.w": "xp v[n=1];\nforever { v[0] <+- 1; }"}, "--cycles", "1000")

    def test_wavelets_that_leave_the_fabric_are_counted(self):
        self.pair("", "i in [0, 30) tx[] <- i;", layout=PAIR.replace("[C>L]", "[C>R]"), says=("30 wavelets went outside", "(1, 0)"))


class LargeMeshes(MachineTest):
    def test_every_pe_of_a_long_broadcast_is_told_the_same_cause(self):
        self.write({"k.w": "xp socket rx;\nxp v[n=1];\nv[0] <- rx[];",
                    "s.w": "xp socket tx;\nxp v[n=1];\nif (v[0]) tx[] <- 1;",
                    "k.paint": """let c = color(2)
                        hstack(paint(code(rect(0 0 1 20) 's [tx:c]) c [C>R]) paint(code(rect(0 0 4000 20) 'k [rx:c]) c [L>CR]))"""})
        self.command("tungsten", "run", "k.paint", status=3, **caps(seconds=20, megabytes=2000), says=(
            "(1-4000, 0-19): k.w:3: waits to receive on rx (color 2)\n    for (1, 0): its sender, (0, 0), has finished"))

    def mesh(self, side, **checks):
        self.write({"k.w": "xp v[n=24000];\nv[0] <- 1;", "k.paint": f"code(rect(0 0 {side} {side}) 'k)"})
        self.command("tungsten", "run", "k.paint", **checks, **caps(seconds=20, megabytes=2000))

    def test_a_mesh_that_fits_runs(self):
        self.mesh(40)

    def test_one_that_cannot_is_refused_before_it_is_made(self):
        self.mesh(4096, status=1, says=("the PEs need 8", "GB of memory", "mpirun"))


if __name__ == "__main__":
    unittest.main()
