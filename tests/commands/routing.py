"""A fan, a transport and a funnel, end to end, in every mirror image and under both timings."""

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
        for count, hflip, vflip, timing in itertools.product((1, 5), (0, 1), (0, 1),
                                                             ("fast", "exact")):
            with self.subTest(count=count, hflip=hflip, vflip=vflip, timing=timing):
                settings = {"N": count, "K": BATCH, "HFLIP": hflip, "VFLIP": vflip}
                done = self.command("tungsten", "run", "bench.paint", "--print", "sink.v",
                                    "--timing", timing,
                                    *(f"--set={name}={value}" for name, value in settings.items()))
                values = [hand * BATCH + i + 100 * (hand + 1)
                          for hand in range(count) for i in range(BATCH)]
                self.assertEqual(done.stdout + done.stderr,
                                 f"sink.v = {' '.join(map(str, values))}\n")


if __name__ == "__main__":
    unittest.main()
