"""A run that goes on from a core gives what an unbroken run gives."""

import json
import os
import unittest
from pathlib import Path

import numpy as np
from support import KERNEL, RELAY, RELAY_LAYOUT, SOURCE_ROOT, CommandTest

FEED, COLLECT = "feed=0,0,L,0:in.bin", "collect=0,0,R,1:out.bin"
VALUES = np.arange(1000, dtype="f4")


class Streams(CommandTest):
    def setUp(self):
        super().setUp()
        self.paint({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT, "in.bin": VALUES.tobytes()})

    def go(self, image, *terms, **expected):
        return self.command("simfabric", f"elf={image}", "core=core", *terms, **expected)

    def assert_collected(self, values, name="out.bin"):
        self.assertEqual(np.fromfile(name, "f4").tolist(), (2 * values).tolist())

    def test_the_same_terms_give_the_whole_stream_once(self):
        twice = (FEED, FEED, COLLECT)
        self.go("image", *twice)
        whole = Path("core").read_bytes()
        self.go("image", *twice, "cycles=300", status=4, says="wavelets that it was fed")
        self.go("core", *twice, "cycles=300", status=4)
        os.remove("out.bin")
        self.go("core", *twice)
        self.assertEqual(Path("core").read_bytes(), whole)
        self.go("core", *twice, says="fed in.bin already")
        self.assert_collected(np.tile(VALUES, 2))

    def test_a_run_without_the_terms_loses_nothing(self):
        self.go("image", FEED, COLLECT, "cycles=300", status=4)
        self.go("core", says="which no 'collect' names")
        self.command("tungsten", "run", "core", "--collect", "0,0,R,1:./out.bin")
        self.assert_collected(VALUES)

    def test_an_input_may_have_moved_or_grown(self):
        self.go("image", FEED, COLLECT, "cycles=300", status=4)
        os.rename("in.bin", "moved.bin")
        self.go("core", "feed=0,0,L,0:moved.bin", COLLECT)
        self.assert_collected(VALUES)
        self.write({"moved.bin": np.arange(1200, dtype="f4").tobytes()})
        self.go("core", "feed=0,0,L,0:moved.bin", COLLECT)
        self.assert_collected(np.arange(1200))

    def test_a_stream_may_come_and_go_in_parts(self):
        self.go("image", FEED, COLLECT)
        for part, (name, values) in enumerate((("in.bin", VALUES + 1), ("in.bin", VALUES),
                                               ("copy.bin", VALUES))):
            self.write({name: values.tobytes()})
            self.go("core", f"feed=0,0,L,0:{name}", f"collect=0,0,R,1:{part}.bin")
            self.assert_collected(values, f"{part}.bin")

    def test_a_core_of_the_first_release_is_not_guessed_at(self):
        """It was stopped at cycle 300, with these terms."""
        old = SOURCE_ROOT / "tests/samples/streaming-1.core"
        self.write({"out.bin": "the first part"})
        self.go(old, FEED, COLLECT, status=1, says=("cannot feed in.bin", "cannot replace out.bin"))
        self.assertEqual(Path("out.bin").read_text(), "the first part")
        self.go(old, "collect=0,0,R,1:rest.bin")
        count = Path("rest.bin").stat().st_size // 4
        self.assertTrue(700 < count < 1000)
        self.assert_collected(VALUES[-count:], "rest.bin")

    def test_a_port_is_collected_once(self):
        self.go("image", COLLECT, "collect=0,0,R,1:other.bin", status=2, says="collected twice")


class Terms(CommandTest):
    def setUp(self):
        super().setUp()
        self.paint_mesh(1, 1, 1)

    def test_both_names_of_the_timing_mean_the_same(self):
        log = self.command("simfabric", "elf=image", "core=whole", says="\ntiming=exact").stdout
        self.assertEqual(json.loads(Path("simconfig.json").read_text())["timing"], "exact")
        for timing, other in (("fast", "exact"), ("exact", "fast")):
            self.command("simfabric", "elf=image", "core=core", f"timing={timing}", "cycles=1",
                         status=4)
            done = self.command("simfabric", "elf=core", "core=core", f"timing={other}")
            self.assertEqual(done.stdout, log)
            self.assertEqual(Path("core").read_bytes(), Path("whole").read_bytes())

    def test_new_inputs_never_give_old_results(self):
        self.write({"in.txt": "5"})
        change = ("miset", "image=core", "out=core", "map=map", "symbol=pe.v", "data=in.txt")
        self.command("simfabric", "elf=image", "core=core")
        self.command("tungsten", "run", "core", "--in", "pe.v=5", status=1,
                     says="had finished before")
        self.command(*change)
        self.command("simfabric", "elf=core", status=1, says="had finished before")
        self.paint_alone("sp v[n=1];\nxp k[1];\ni in [0, 99) k[0] = k[0] * 3 + i;\n"
                         "v[0] = v[0] + (sp)(k[0] & 0) + 1.0;\n")
        self.command("simfabric", "elf=image", "core=core", "cycles=1", status=4)
        self.command(*change)
        self.command("tungsten", "run", "core", "--print", "pe.v", says="pe.v = 6")

    def test_a_source_that_has_changed_is_not_shown(self):
        def shown():
            run = self.command("simfabric", "elf=image", "profile", "report=page")
            listed = self.command("tungsten", "debug", "image", input="list k.w:3\n")
            page = Path("page").read_text()
            return ["i in [0, N)" in text for text in (run.stdout, listed.stdout, page)]

        self.write({"k.w": KERNEL.replace("\n", " \r\n")})
        self.assertEqual(shown(), [True] * 3)
        self.write({"k.w": KERNEL.replace("1.0", "2.0")})
        self.assertEqual(shown(), [False] * 3)


if __name__ == "__main__":
    unittest.main()
