"""The critical path, on programs whose path is known. A path is true if time added to it lengthens
the run by just that much, so each test also tries that on every PE."""

import json
import re
import unittest
from collections import Counter
from pathlib import Path

from support import CommandTest

# Takes a few cycles for each trip.
WORK = """xp state[n=1];
function work(xp trips) { i in [0, trips) state[0] = state[0] * state[0] + 1; }
"""


def kernel(body):
    return f"xp param N, EXTRA;\nu32 socket rx, tx, other;\nu32 v[n=400];\n{WORK}work(20 + EXTRA);\n{body}\n"


GIVE = kernel("work(N);\ntx[] <- v[0];")
TAKE = kernel("v[0] <- rx[];\nwork(N);")
ROOM = 2  # how the path is handed over


class CriticalPath(CommandTest):
    def run_row(self, pes, slowed=None, around="%s", colors="let [c0 c2] = color()"):
        """Each PE is its source, its N, and its routes by color. rx and tx are on color 0 unless
        those say otherwise, and `other` is on 4."""
        tiles = []
        for x, (source, count, routes) in enumerate(pes):
            self.write({f"k{x}.w": source})
            tile = (f"code(tile() 'k{x} [N:{count} EXTRA:{int(x == slowed)} "
                    f"rx:c{routes.get('rx', 0)} tx:c{routes.get('tx', 0)} other:c4])")
            for color, route in routes.items():
                tile = tile if isinstance(color, str) else f"paint({tile} c{color} {route})"
            tiles.append(tile)
        self.write({"bench.paint": f"{colors}  let c4 = color()\n" + around % f"hstack({' '.join(tiles)})"})
        return self.report()

    def report(self):
        self.command("tungsten", "run", "bench.paint", "--report", "run.html")
        return json.loads(re.search('application/json">(.*?)</script>', Path("run.html").read_text())[1])

    def check(self, pes, visited, **how):
        """Returns the run. Only the first PE of its path may lengthen it by starting later."""
        run = self.run_row(pes, **how)
        path = run["path"]
        self.assertEqual([visit[0] for visit in path["visits"]], visited)
        self.assertEqual((path["from"], path["until"], path["whole"]), (0, run["cycles"], True))
        self.assertEqual(sum(cost[2] for cost in run["code"]["costs"]) + path["inFabric"], run["cycles"])
        delays = [self.run_row(pes, x, **how)["cycles"] - run["cycles"] for x in range(len(pes))]
        self.assertEqual([delay > 0 for delay in delays], [x == visited[0] for x in range(len(pes))])
        return run

    def test_the_later_of_two_senders(self):
        both = kernel("parallel { v[0] <- rx[]; v[1] <- other[]; }\nwork(N);")
        for left, right, visited in ((50, 60, [2, 1]), (60, 50, [0, 1])):
            run = self.check([(GIVE, left, {0: "[C>R]"}), (both, 9, {0: "[L>C]", 4: "[R>C]"}),
                              (GIVE, right, {4: "[C>L]", "tx": 4})], visited)
            self.assertEqual(run["path"]["inFabric"], 4 + 2 + 3 - 1)

    def test_a_receiver_that_is_later_than_its_wavelet(self):
        self.check([(GIVE, 10, {0: "[C>R]"}), (kernel("work(N);\nv[0] <- rx[];"), 90, {0: "[L>C]"})], [1])

    def test_a_sender_that_is_held_up_by_its_receiver(self):
        run = self.check([(kernel("i in [0, 100) tx[] <- v[i];\nwork(N);"), 500, {0: "[C>R]"}),
                          (kernel("work(N);\ni in [0, 100) v[i] <- rx[];"), 100, {0: "[L>C]"})], [1, 0])
        self.assertEqual(run["path"]["visits"][0][4], ROOM)

    def test_the_slowest_stage_of_a_pipeline(self):
        stage = kernel("i in [0, 40) { u32 got = rx[]; work(N); tx[] <- got; }")
        run = self.check([(kernel("work(N);\ni in [0, 40) tx[] <- v[i];"), 30, {0: "[C>R]"}),
                          (stage, 9, {0: "[L>C]", 2: "[C>R]", "tx": 2}),
                          (stage, 30, {2: "[L>C]", 0: "[C>R]", "rx": 2}),
                          (kernel("i in [0, 40) v[i] <- rx[];"), 0, {0: "[L>C]"})], [0, 1, 2, 3])
        lengths = [visit[2] - visit[1] for visit in run["path"]["visits"]]
        self.assertGreater(lengths[2], 0.9 * run["cycles"])

    def test_a_multicast_that_another_branch_holds_back(self):
        self.check([(kernel("work(N);\ni in [0, 12) tx[] <- v[i];"), 10, {0: "[C>R]"}),
                    (kernel("work(N);\ni in [0, 12) v[i] <- rx[];"), 200, {0: "[L>CR]"}),
                    (kernel("i in [0, 12) v[i] <- rx[];\nwork(N);"), 50, {0: "[L>C]"})], [1, 2])

    def test_routes_that_merge(self):
        twice = kernel("i in [0, 2) v[i] <- rx[];\nwork(N);")
        for left, right, visited in ((50, 60, [2, 1]), (60, 50, [0, 1])):
            self.check([(GIVE, left, {0: "[C>R]"}), (twice, 9, {0: "[LR>C]"}), (GIVE, right, {0: "[C>L]"})], visited)

    def test_a_switch(self):
        first = kernel("wv const NEXT = {0, 0x0140};\ntx[] <- v[0];\ntx[] <- control(NEXT);")
        self.check([(first, 0, {0: "[C>R]"}), (kernel("i in [0, 2) v[i] <- rx[];\nwork(N);"), 9, {0: "[L>C; R>C]"}),
                    (GIVE, 60, {0: "[C>L]"})], [2, 1])

    def test_messages(self):
        def mail(x):
            return kernel(f"work(N);\ntx[] <- {x << 20 | 1}:u32;\ntx[] <- v[0];")

        # The last PE's message goes elsewhere, just when one to the second would have had to leave.
        take = kernel("i in [0, 2) v[i] <- rx[];\nwork(N);")
        self.check([(mail(1), 60, {}), (take, 90, {}), (take, 9, {}), (mail(2), 60, {})], [0, 1],
                   around="mp(%s post)", colors="let post = bank(0)  let c0 = color(post)")

    def test_threads_of_one_pe_and_their_lines(self):
        relay = kernel("u32 store[n=8];\nu32 fifo held = {.mem=store};\nparallel {\n"
                       "    { u32 got = rx[]; held[] <- got; }\n"
                       "    { u32 got = held[];\n      i in [0, 100) got = got * got + 1:u32;\n      tx[] <- got; }\n}")
        run = self.check([(GIVE, 60, {0: "[C>R]"}), (relay, 0, {0: "[L>C]", 2: "[C>R]", "tx": 2}),
                          (TAKE, 9, {2: "[L>C]", "rx": 2})], [0, 1, 2])
        on_path, computing = Counter(), Counter()
        for place, spent, critical, _ in run["code"]["costs"]:
            file, line, _ = run["places"][place]
            on_path[run["files"][file]["path"], line] += critical
            computing[run["files"][file]["path"], line] += spent[0]
        self.assertEqual(on_path["k1.w", 12], computing["k1.w", 12])
        self.assertEqual((on_path["k1.w", 5], on_path["k0.w", 5]), (0, computing["k0.w", 5]))

    def test_a_late_pe_among_many_that_run_as_one(self):
        self.write({"k.w": f"""u32 socket rx, tx;
u16 row[1] address(0x7c45), column[1] address(0x7c46);
u32 v[n=1];
{WORK}work(row[0] == 5 ? 30 : 20);
if (column[0] > 0) v[0] <- rx[];
work(10);
if (column[0] < 11) tx[] <- v[0];
""", "bench.paint": """let [c link] = color()
colorpair(paint(paint(code(rect(0 0 12 9) 'k [rx:c tx:c]) link [CXR|R]) c [L|LXC]) c link)"""})
        self.assertEqual([visit[0] for visit in self.report()["path"]["visits"]], [5 * 12 + x for x in range(12)])

    def test_a_run_that_outgrows_the_journal(self):
        rally = "a in [0, 1000) b in [0, 1000) { %s }"
        run = self.run_row([
            (kernel(rally % "tx[] <- v[0]; v[0] <- other[];"), 0, {0: "[C>R]", 4: "[R>C]"}),
            (kernel(rally % "v[0] <- rx[]; work(N); other[] <- v[0];"), 9, {0: "[L>C]", 4: "[C>L]"})])
        path = run["path"]
        self.assertFalse(path["whole"])
        self.assertLess(0, path["from"])
        self.assertEqual(sum(cost[2] for cost in run["code"]["costs"]) + path["inFabric"],
                         run["cycles"] - path["from"])
        self.assertAlmostEqual(path["visitCount"], 2e6 * (1 - path["from"] / run["cycles"]), delta=1000)
        self.assertEqual([visit[0] for visit in path["visits"]], [1, 0] * 2500)


if __name__ == "__main__":
    unittest.main()
