"""A fan, a transport and a funnel, end to end, in every mirror image."""

import itertools
import unittest

from support import CommandTest

FILES = {
    "deal.w": """xp param N, K;
xp socket tx;
wv const ADVANCE = {0x0000, 0x0140};
hand in [0, N) { i in [0, K) tx[] <- hand * K + i; tx[] <- control(ADVANCE); }
""",
    "mark.w": "xp param K, ID;\nxp socket rx, tx;\ni in [0, K) tx[] <- rx[] + 100 * ID;\n",
    "pour.w": "xp param K;\nxp socket rx, tx;\ni in [0, K) tx[] <- rx[];\ntx.flip;\n",
    "keep.w": "xp param N, K;\nxp socket rx;\nxp v[n=N * K];\ni in [0, N * K) v[i] <- rx[];\n",
    "bench.paint": """let [dealt marked turned poured] = color()
let dealer = paint(code(tile() 'deal [N:N K:K tx:dealt]) dealt [C>U])

let fan = arrayplace(code(tile() 'mark [K:K ID:@id rx:dealt tx:marked]) range(0 N) [id:range(1 N+1)])
fan : paint(dealt [D>C; D>U|U])
fan : paint(marked [C>])
fan : terminal('out 'data CENTER marked [N] [N] 1)
fan : name('fan)

let funnel = code(rect(1 0 N 1) 'pour [K:K rx:turned tx:poured])
funnel : paint(poured [C>L; R|R>L])
funnel : paint(turned [>C])
funnel : terminal('in 'data CENTER turned [N] [N] 1)
funnel : name('funnel)
let sink = name(paint(code(tile() 'keep [N:N K:K rx:poured]) poured [R>C]) 'sink)

let all = union(vstack(dealer fan hstack(sink funnel)) transport('fan.out 'funnel.in 'across))
let all = setif(HFLIP hflip(all) all)
setif(VFLIP vflip(all) all)
""",
}
BATCH = 20  # more than the queues and routers on a short path hold


class Routing(CommandTest):
    def test_every_value_arrives_in_order(self):
        self.write(FILES)
        for count, hflip, vflip in itertools.product((1, 5), (0, 1), (0, 1)):
            with self.subTest(count=count, hflip=hflip, vflip=vflip):
                settings = {"N": count, "K": BATCH, "HFLIP": hflip, "VFLIP": vflip}
                done = self.command("tungsten", "run", "bench.paint", "--print", "sink.v",
                                    *(f"--set={name}={value}" for name, value in settings.items()))
                values = [hand * BATCH + i + 100 * (hand + 1)
                          for hand in range(count) for i in range(BATCH)]
                self.assertEqual(done.stdout + done.stderr,
                                 f"sink.v = {' '.join(map(str, values))}\n")

    def test_a_transport_joins_terminals_of_any_shape(self):
        self.write({"from.w": f"xp param ID;\nxp socket tx;\n"
                              f"i in [0, {BATCH}) tx[] <- 100 * ID + i;",
                    "to.w": f"xp socket rx;\nxp v[n={BATCH}];\ni in [0, {BATCH}) v[i] <- rx[];"})
        values = " ".join(str(100 * k + i) for k in range(6) for i in range(BATCH))
        # Each end is its first PE and the step to the next.
        for source, sink in (((0, 0, 1, 0), (2, 9, 1, 0)), ((0, 0, 1, 0), (0, 9, 2, 0)),
                             ((3, 0, 1, 0), (8, 9, -1, 0)), ((0, 0, 1, 0), (6, 0, 1, 0)),
                             ((0, 0, 1, 0), (2, 4, 0, 1)), ((2, 4, 1, 0), (7, 5, -1, 0)),
                             ((2, 4, 1, 0), (1, 2, 0, 1)), ((0, 0, 1, 1), (9, 9, 0, -1))):
            ends = ["rep(tile({} {}) 'k 6 ({}) ({}))".format(*end) for end in (source, sink)]
            self.write({"ends.paint": f"""let [c d] = color()
                define end(r n c route) {{ name(terminal(paint(r c route) 't 'data CENTER c) n) }}
                union(rect(0 0 12 10) transport('a.t 'b.t 'across)
                      end(code({ends[0]} 'from [ID:@k tx:c]) 'a c [C>])
                      end(code({ends[1]} 'to [rx:d]) 'b d [>C]))"""})
            with self.subTest(source=source, sink=sink):
                done = self.command("tungsten", "run", "ends.paint", "--print", "b.v")
                self.assertEqual(done.stdout + done.stderr, f"b.v = {values}\n")


if __name__ == "__main__":
    unittest.main()
