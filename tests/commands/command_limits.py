"""Both sides of each limit of the commands, as in docs/limits.md, and work that must stay linear."""

import json
import os
import unittest
from pathlib import Path

from support import RELAY, RELAY_LAYOUT, CommandTest, caps


class Limits(CommandTest):
    def plan(self, text, **expected):
        self.write({"test.rc": text})
        return self.command("testrc", "plan", **expected, **caps())

    def test_rows(self):
        self.plan("a N=1\n" * 100000, says=" 100000;;")
        self.plan("a N=1\n" * 100001, status=1, says="limit of 100000")

    def test_the_size_of_test_rc(self):
        self.plan("a".ljust(16 << 20, "\n"), says="test_rows := 1;;")
        self.plan("a".ljust((16 << 20) + 1, "\n"), status=1, says="limit of 16777216")

    def test_events_in_a_trace(self):
        """Each trip makes two, and the end joins the last."""
        self.write({"k.yeti": "param TRIPS;\nagain: add32 D0 = D0, 1;\n"
                              "lt32 P0 = D0, TRIPS; P0? jnc again; term;\n"})
        for trips in (100000, 100001):
            done = self.command("tungsten", "run", "k.yeti", "--set", f"TRIPS={trips}",
                                "--trace", "t.json", **caps())
            self.assertEqual("the trace ends at cycle" in done.stderr, trips > 100000)
            spans = [(event["ts"], event["dur"]) for event in
                     json.loads(Path("t.json").read_text())["traceEvents"] if event["ph"] == "X"]
            self.assertEqual(len(spans), 200000)
            self.assertTrue(all(sum(a) == b[0] for a, b in zip(spans, spans[1:])))

    def test_subscripts_in_the_debugger(self):
        self.write({"k.w": "xp v[n=1];\n"})
        for depth, answer in ((100, "] = 0"), (101, "limit of 100"), (1000000, "limit of 100")):
            self.command("tungsten", "debug", "k.w", says=answer, **caps(),
                         input="print v[" + "v[" * depth + "0" + "]" * (depth + 1))

    def test_threads(self):
        self.paint_mesh()
        self.command("simfabric", "elf=image", "threads=4096", **caps())
        self.command("simfabric", "elf=image", "threads=4097", status=2, says="0 to 4096")

    def test_a_stream_that_is_too_long_is_not_read(self):
        self.paint({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT, "in.bin": ""})
        os.truncate("in.bin", 4 * (2**28 + 1))
        self.command("simfabric", "elf=image", "feed=0,0,L,0:in.bin", status=1,
                     says="at most 268435456", **caps(megabytes=500))


class Growth(CommandTest):
    def test_many_symbols_on_many_pes(self):
        self.paint({"k.yeti": "".join(f"xp v{i} = 1;\n" for i in range(20000)),
                    "bench.paint": "code(rect(0 0 4000 400) 'k)"})
        self.command("miget", "image=image", "map=map", "symbol=v7", "data=out", **caps(seconds=5))
        self.assertEqual(Path("out").read_bytes(), b"\1\0" * 4000 * 400)


if __name__ == "__main__":
    unittest.main()
