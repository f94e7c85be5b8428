"""Cores run on: those of each format, and those that are stopped where it is hardest."""

import unittest
from pathlib import Path

from neighbours import MachineTest
from support import SOURCE_ROOT, kernel

SAMPLES = SOURCE_ROOT / "tests/samples"


class StoredCores(MachineTest):
    def test_a_stored_core_of_version_1_runs_on(self):
        """It was stopped while a switch dealt 0 to 59, by threes, to two PEs that add up v * v / 3."""
        sample = SOURCE_ROOT / "tests/samples/stopped-1"
        self.command("simfabric", f"elf={sample}.core", "core=core", says="state is clean")
        for turn, name in enumerate(("near", "far")):
            total = self.command("miget", "image=core", f"map={sample}.map", f"symbol={name}.total", "values").stdout
            self.assertEqual(int(total), sum(v * v // 3 for v in range(60) if v // 3 % 2 == turn))

    def test_tasks_that_stopped_inside_instructions_run_on(self):
        """Each core is of 350 PEs that run phases.yeti, and was stopped at cycle 350."""
        got = "28 35 35 10 65 14 118 24319 12 0 0 0"
        for version in (1, 2):
            self.command("tungsten", "run", SAMPLES / f"phases-{version}.core", "--print", "pe.got",
                         "--print", "pe.third",
                         says=(f"pe.got ={f' {got}' * 350}\n", f"pe.third ={' 0.33333334' * 350}\n"))

    def test_a_stored_core_remembers_what_its_threads_have_ordered(self):
        """It is of checked.w under --check, and was stopped at cycle 600. The FIFO orders v, but not shared."""
        self.command("tungsten", "run", SAMPLES / "checked-2.core", "--print", "total", status=5,
                     says=("total = 781", "word 0 of shared is written at checked.w:4", "at cycle 911"))


class Stops(MachineTest):
    def core_of(self, image, *terms, status=0):
        self.command("simfabric", f"elf={image}", "core=core", *terms, status=status)
        return Path("core").read_bytes()

    def check_stops(self, *cycles):
        whole = self.core_of("image")
        for cycle in cycles:
            self.core_of("image", f"cycles={cycle}", status=4)
            Path("core").rename("part")
            self.assertEqual(self.core_of("part"), whole, cycle)

    def test_a_route_that_no_wavelet_waits_for_leaves_no_work(self):
        """The instruction writes a route, and then faults at the PE's row."""
        self.paint({"k.yeti": "xp routes[24] address(0x7c00);\n"
                              "vector both register(T00) = {.base=routes, .length=2, .stride=69};\n"
                              "routing imov16 [both] = 2;\n",
                    "bench.paint": "code(tile() 'k)"})
        self.assertEqual(self.core_of("image", "cycles=1", status=5), self.core_of("image", status=5))

    def test_a_route_that_is_longer_than_any_channel_fills_and_empties(self):
        self.paint({"a.w": "xp socket tx;\ni in [0, 900) tx[] <- i;",
                    "b.w": """xp socket rx;\nxp v[n=2];\ni in [0, 500) v[0] <- v[0] * 3 + i;
                              i in [0, 900) v[1] <- v[1] * 3 + rx[];""",
                    "bench.paint": """let c = color()
                        union(code(paint(tile(0 0) c [C>U]) 'a [tx:c])  paint(rect(0 1 1 198) c [D>U])
                              code(paint(tile(0 199) c [D>C]) 'b [rx:c]))"""})
        self.check_stops(*range(100, 4000, 173))

    def test_a_flip_is_kept_on_a_color_that_its_queue_was_given_later(self):
        self.paint({"k.yeti": kernel("flip_after_recoloring"),
                    "bench.paint": "code(tile() 'k)"})
        self.check_stops(*range(1, 8))

    def test_a_race_is_found_after_a_stop_inside_a_checked_receive(self):
        """The loop's stores are judged only once its values have come, so the core must keep them."""
        self.write({"k.w": """xp socket tx, rx;  xp a[2][4], at[1], idle[1];
                              parallel {
                                  { i in [0, 200) idle[0] <- idle[0] * 3 ^ i;  i in [0, 4) tx[] <- i;  a[0][3] <- 1; }
                                  i in [0, 4) a[at[0]][i] <- rx[];
                              }""",
                    "k.paint": "let c = color()  paint(code(tile() 'k [tx:c rx:c]) c [C>C])"})
        self.command("tungsten", "run", "k.paint", "--check", "--cycles=100", "--core=part", status=4)
        self.command("tungsten", "run", "part", status=5, says="word 3 of a")

    def test_the_first_and_the_last_queue_of_each_kind_are_kept(self):
        for end in (0, 7):
            self.paint({"k.yeti": kernel("through_queues").replace("Q7", f"Q{end}"),
                        "bench.paint": "paint(code(tile() 'k) color(1) [C>C])"})
            self.check_stops(*range(1, 25, 3))

    def test_tasks_keep_their_order_however_long_they_have_waited(self):
        self.write({"k.yeti": kernel("long_wait")})
        self.command("tungsten", "run", "k.yeti", "--cycles=200000000", "--core=part", status=4)
        self.command("tungsten", "run", "part", "--cycles=10000000000", "--print=v", says="v = 312")

    def test_a_fault_keeps_its_cycle_however_long_the_others_run(self):
        self.write({"a.yeti": "nop; nop; ld16 R0 = [0x6000];",
                    "b.yeti": kernel("fill_for_ever"),
                    "k.paint": "hstack(code(tile() 'a) code(tile() 'b))"})
        self.command("tungsten", "run", "k.paint", "--cycles=200000000", "--core=part", status=5)
        self.command("tungsten", "run", "part", "--cycles=1", status=5, says="at cycle 2\n")


if __name__ == "__main__":
    unittest.main()
