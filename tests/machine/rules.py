"""The rules of the machine that only Yeti, or a mapped register, can reach."""

import unittest

from neighbours import MachineTest


class Rules(MachineTest):
    def yeti(self, text, wanted):
        self.both_timings({"k.yeti": text}, "--print", "v", says=f"v = {wanted}\n")

    def test_all_of_memory_can_be_reached(self):
        self.yeti("""xp v[3];  vector far register(T00) = {.base=0x5ff0, .length=16, .stride=1};
            ld16 R0 = [0x5fff];  st16 [v] = R0;  imov16 [T00] = 9;  ld16 R0 = [0x5fff];  st16 [(v+1)] = R0;
            add16 R1 = R1, [T00];  st16 [(v+2)] = R1;""", "0 9 144")

    def test_a_routing_write_from_unmarked_code_is_a_fault(self):
        self.both_timings({"k.w": "xp v[n=1] = {0x7c00};\nv[v[0]] <- 1;"}, status=5, says=("k.w:2", "routing register 0x7c00"))

    def test_each_rounding_mode(self):
        for mode, wanted in enumerate(("2 -2 3", "3 -2 3", "2 -3 2", "2 -2 2")):
            self.both_timings({"k.w": f"""xp mode[1] address(0x7e0c) = {{{mode}}};
                sp x[n=3] = {{2.5, -2.5, 2.75}};  xp v[n=3];  i in [0, 3) v[i] <- (xp)x[i];"""},
                              "--print", "v", says=f"v = {wanted}\n")

    def test_the_counter_runs_once_started_and_its_low_word_latches_the_rest(self):
        self.yeti("""u16 v[4];
            ld16 R0 = [0x7b30];  st16 [v] = R0;  st16 [0x7b30] = 0xfffd;  st16 [0x7b34] = 4;
            ld16 R0 = [0x7b30];  nop;  nop;  nop;  ld16 R1 = [0x7b31];  ld16 R2 = [0x7b30];  ld16 R3 = [0x7b31];
            st16 [(v+1)] = R1;  st16 [(v+2)] = R3;  st16 [(v+3)] = R2;""", "0 0 1 4")

    def test_each_task_starts_with_a_stack_of_its_own(self):
        self.yeti("""u16 v[3];
            task main id(8) { st16 [v] = SP;  st16 [--SP] = 7;  actvt other;  join other;  ld16 R0 = [SP++];  st16 [v + 2] = R0; }
            task other id(20) { st16 [v + 1] = SP;  st16 [--SP] = 9; }""", "24320 24576 7")

    def test_a_wave_descriptor_adds_its_index(self):
        self.yeti("""xp v[6];  vector two register(T20) = {.base=v, .length=2, .stride=1, .wave=1};
            imov16 R4 = 3;  imov16 [T20] = 5;""", "0 0 0 5 5 0")

    def test_a_stepped_loop_leaves_when_its_descriptor_runs_out(self):
        self.yeti("""xp v[5];  vector each register(T20) = {.base=v, .length=4, .stride=1, .step=1, .rchoasjt=1};
            setjt JTR0 = out;
            more: add16 R0 = R0, 2;  imov16 [T20] = R0;  jmp more;
            out: nop;""", "2 4 6 8 0")

    def test_a_blocked_task_starts_when_it_is_unblocked_and_activations_collapse(self):
        self.yeti("""xp v[2];
            task main id(8) status(active) { actvt 9;  actvt 9;  yield;  ld16 R0 = [v];  st16 [(v+1)] = R0;  ublk 9; }
            task other id(9) status(block) { ld16 R0 = [v];  add16 R0 = R0, 1;  st16 [v] = R0; }""", "1 0")

    def test_popping_hands_each_router_its_own_command(self):
        """Advance, advance, reset: the third router and those after it are only reset."""
        self.both_timings({
            "a.w": "xp socket tx;\nwv const COMMANDS = {0x0001, 0x2b40};\ntx[] <- control(COMMANDS);\ntx[] <- 7;",
            "b.w": "xp socket rx;\nxp v[n=1];\nv[0] <- rx[];",
            "k.paint": """let c = color()
                hstack(paint(code(tile() 'a [tx:c]) c [C>R; C>R; pop=adv]) paint(tile() c [L>R; L>R; pop=adv])
                       paint(tile() c [L>R; L>U; pop=adv]) paint(name(code(tile() 'b [rx:c]) 'b) c [L>C; L>*; pop=adv]))""",
        }, "--print", "b.v", says="b.v = 7\n")

    def test_pop_on_advance_pops_only_when_the_switch_moves(self):
        """The sender's router uses up the one advance if its switch moves. If not, the next router gets it."""
        for switch, wanted in (("C>R; C>R; pop=adv", 1), ("C>R; C>R*; ring pop=adv", 1), ("C>R; C>R*; pop=adv", 2)):
            self.both_timings({
                "a.w": "xp socket tx;\nwv const ADVANCE = {0x9249, 0x0940};\ntx[] <- control(ADVANCE);\ntx[] <- 7;",
                "b.yeti": """param WHICH;  xp v[1];  iqueue rx register(IQ0);  recv one register(T00) = {.qid=rx};
                    endless 1;  wait: imov16 R0 = [one];  eq16 P0 = R0, 7;  !P0? jnc wait;  st16 [v] = WHICH;""",
                "k.paint": f"""let c = color()
                    hstack(paint(code(tile() 'a [tx:c]) c [{switch}])
                           paint(name(code(tile() 'b [rx:c WHICH:2]) 'b2) c [L>R; L>C])
                           paint(name(code(tile() 'b [rx:c WHICH:1]) 'b1) c [L>C]))""",
            }, "--print", f"b{wanted}.v", says=f"b{wanted}.v = {wanted}\n")

    def test_a_transfer_into_a_fifo_reads_what_it_has_put_in_the_array(self):
        declared = """xp v[5] = {7, 1, 2, 3, 4};  xp spare[4];  fifo q register(FQ0) = {.base=(v+1), .length=4, .words=1};
            send in register(T20) = {.qid=FQ0, .length=4};  vector from register(T00) = {.base=v, .length=4, .stride=1};"""
        self.yeti(declared + "imov16 [T20] = [T00];", "7 7 7 7 7")
        self.yeti(declared + "add16 [T20] = [T00], 1;", "7 8 9 10 11")
        self.yeti(declared + """recv out register(T10) = {.qid=FQ0, .length=4};  imov16 R0 = spare;
            again: setds0a T00 = R0;  imov16 [T20] = [T00];  imov16 R1 = [T10];
            imov16 R0 = v;  add16 R2 = R2, 1;  lt16 P0 = R2, 2;  P0? jnc again;""", "7 7 7 7 7")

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
        self.both_timings({
            "a.yeti": """u16 v[5];  oqueue tx register(OQ1);  iqueue rx register(IQ2);
                routing ld16 R0 = [0x7c06];  st16 [v] = R0;  routing ld16 R0 = [0x7c98];  st16 [v + 1] = R0;
                routing ld16 R0 = [0x7c99];  st16 [v + 2] = R0;  routing ld16 R0 = [0x7b81];  st16 [v + 3] = R0;
                routing ld16 R0 = [0x7bc4];  st16 [v + 4] = R0;""",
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
