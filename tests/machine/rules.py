"""The rules of the machine that need a layout or several runs. tests/programs/machine has the rest."""

import unittest

from neighbours import MachineTest
from support import kernel


class Rules(MachineTest):
    def test_a_routing_write_from_unmarked_code_is_a_fault(self):
        self.run_files({"k.w": "xp v[n=1] = {0x7c00};\nv[v[0]] <- 1;"}, status=5, says=("k.w:2", "routing register 0x7c00"))

    def test_each_rounding_mode(self):
        for mode, wanted in enumerate(("2 -2 3", "3 -2 3", "2 -3 2", "2 -2 2")):
            self.run_files({"k.w": f"""xp mode[1] address(0x7e0c) = {{{mode}}};
                sp x[n=3] = {{2.5, -2.5, 2.75}};  xp v[n=3];  i in [0, 3) v[i] <- (xp)x[i];"""},
                           "--print", "v", says=f"v = {wanted}\n")

    def test_popping_hands_each_router_its_own_command(self):
        """Advance, advance, reset: the third router and those after it are only reset."""
        self.run_files({
            "a.w": "xp socket tx;\nwv const COMMANDS = {0x0001, 0x2b40};\ntx[] <- control(COMMANDS);\ntx[] <- 7;",
            "b.w": "xp socket rx;\nxp v[n=1];\nv[0] <- rx[];",
            "k.paint": """let c = color()
                hstack(paint(code(tile() 'a [tx:c]) c [C>R; C>R; pop=adv]) paint(tile() c [L>R; L>R; pop=adv])
                       paint(tile() c [L>R; L>U; pop=adv]) paint(name(code(tile() 'b [rx:c]) 'b) c [L>C; L>*; pop=adv]))""",
        }, "--print", "b.v", says="b.v = 7\n")

    def test_pop_on_advance_pops_only_when_the_switch_moves(self):
        """The sender's router uses up the one advance if its switch moves. If not, the next router gets it."""
        for switch, wanted in (("C>R; C>R; pop=adv", 1), ("C>R; C>R*; ring pop=adv", 1), ("C>R; C>R*; pop=adv", 2)):
            self.run_files({
                "a.w": "xp socket tx;\nwv const ADVANCE = {0x9249, 0x0940};\ntx[] <- control(ADVANCE);\ntx[] <- 7;",
                "b.yeti": kernel("wait_for_seven"),
                "k.paint": f"""let c = color()
                    hstack(paint(code(tile() 'a [tx:c]) c [{switch}])
                           paint(name(code(tile() 'b [rx:c WHICH:2]) 'b2) c [L>R; L>C])
                           paint(name(code(tile() 'b [rx:c WHICH:1]) 'b1) c [L>C]))""",
            }, "--print", f"b{wanted}.v", says=f"b{wanted}.v = {wanted}\n")

    def test_a_reader_that_has_been_idle_gets_what_its_own_pe_sends(self):
        self.run_files({
            "a.w": "xp socket tx;\nxp v[n=1] = {900};\nwhile (v[0] > 7) { v[0] <- v[0] - 1; }\ntx[] <- v[0];",
            "b.w": """xp socket rx, out, back;  xp v[n=1], rest[n=20];
                parallel {
                    k in [0, ∞) v[0] <- 1 + back[];
                    forever { xp got = rx[];  out[] <- got;  i in [0, 20) rest[i] <- rx[]; }
                }""",
            "k.paint": """let [c loop] = color()
                hstack(paint(code(tile() 'a [tx:c]) c [C>R])
                       paint(paint(name(code(tile() 'b [rx:c out:loop back:loop]) 'b) c [L>C]) loop [C>C]))""",
        }, "--print", "b.v", says="b.v = 8\n")

    def test_other_registers_are_plain_storage_that_a_core_keeps(self):
        self.paint_alone("""xp spare[3] address(0x7d00) = {4, 5};  xp v[n=3];
            spare[2] <- spare[0] + spare[1];  i in [0, 300) v[0] <- spare[0];  i in [0, 3) v[i] <- spare[i];""")
        self.command("simfabric", "elf=image", "core=core", "cycles=100", status=4)
        self.command("simfabric", "elf=core", "core=core")
        values = self.command("miget", "image=core", "map=map", "symbol=pe.v", "values").stdout
        self.assertEqual(values.split(), ["4", "5", "9"])


class RoutingRegisters(MachineTest):
    # A sender and a receiver, joined on colors 2 and 4. Their sockets start on 2.
    TWO_COLORS = """let two = color(2)  let four = color(4)
        hstack(name(paint(paint(code(tile() 'a [tx:two other:four]) two [C>R]) four [C>R]) 'a)
               name(paint(paint(code(tile() 'b [rx:two other:four]) two [L>C]) four [L>C]) 'b))"""
    OTHER = "xp socket other;\n"

    def two_colors(self, a, b, wanted):
        self.pair(self.OTHER + a, self.OTHER + b, "--print", "b.v", layout=self.TWO_COLORS, says=f"b.v = {wanted}\n")

    def test_they_read_as_the_layout_set_them(self):
        self.run_files({
            "a.yeti": kernel("read_routing"),
            "k.paint": "let c = color(6)\npaint(name(code(tile() 'a [tx:c rx:c]) 'a) c [C>R; L>U; R>C; ring])",
        }, "--print", "a.v", says=f"a.v = {0x82} {0x1004} {0xa030} {6 << 4} 6\n")

    def test_a_wavelet_keeps_the_color_that_its_queue_had(self):
        self.two_colors("xp queue[1] address(0x7b80);  tx[] <- 1;  queue[0] <- 4 << 4;  tx[] <- 2;",
                        "xp v[n=2];  v[0] <- other[];  v[1] <- rx[];", "2 1")

    def test_an_input_queue_takes_the_wavelets_that_waited_for_its_new_color(self):
        self.two_colors("other[] <- 2;  tx[] <- 1;",
                        "xp queue[1] address(0x7bc0);  xp v[n=2];  v[0] <- rx[];  queue[0] <- 4;  v[1] <- rx[];",
                        "1 2")

    def test_a_switch_can_be_set_up_at_run_time(self):
        """Its second position discards, and the ring then brings back the first."""
        self.two_colors("""wv const NEXT = {0, 0x0140};  xp go[n=1];  i in [0, 200) go[0] <- go[0] ^ i;
                           i in [1, 5) { tx[] <- i;  tx[] <- control(NEXT); }""",
                        "xp positions[1] address(0x7c88);  positions[0] <- 0x1000;  xp v[n=2];  i in [0, 2) v[i] <- rx[];",
                        "1 3")


if __name__ == "__main__":
    unittest.main()
