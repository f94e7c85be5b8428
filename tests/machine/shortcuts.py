"""Programs that hold each of the simulator's short cuts to the reference, where it matters most.
Random meshes are too small or too brief for these."""

import random
import unittest
from pathlib import Path

from neighbours import PAIR, MachineTest
from support import BIN

COMPARE = BIN.parent / "tests/machine/compare"
PLACE = "import timer;\nu16 row[1] address(0x7c45), column[1] address(0x7c46);\n"

# A shift round a ring, in which one row is slow, so the queues before it fill. A long transfer follows.
SHIFT = PLACE + """xp param N, SLOW, LAG;
xp socket east;
xp own[n=40], got[n=40], idle[n=1];
u32 times[n=2];
timer_start();
i in [0, 40) own[i] <- i + (xp)column[0];
round in [0, 3) {
    step in [0, 30) {
        if (row[0] == SLOW && step >= 30 - LAG) i in [0, 40) idle[0] <- idle[0] * 3 ^ i;
        parallel { i in [0, N) east[] <- own[i]; i in [0, N) got[i] <- east[]; }
        times[0] <- times[0] * 3 + timer_read();
    }
    i in [0, 14) east[] <- own[i];
    times[1] <- times[1] * 3 + timer_read();
    i in [0, 14) got[i] <- east[];
}
"""
SHIFT_LAYOUT = """let east = color()  let link = color()
let ring = code(rect(0 0 2 16) 'shift [N:N SLOW:SLOW LAG:LAG east:east])
colorpair(union(ring
    paint(rect(0 0 1 15) link [CXU]) paint(tile(0 15) link [CXR]) paint(rect(1 1 1 15) link [CXD]) paint(tile(1 0) link [CXL])
    paint(rect(0 1 1 15) east [DXC]) paint(tile(1 15) east [LXC]) paint(rect(1 0 1 15) east [UXC]) paint(tile(0 0) east [RXC]))
  east link)"""

# It receives on a switched color while it sends on another, for different lengths. What it
# sends next must come between the wavelets of the first send.
TRADER = PLACE + """xp param SENT, TAKEN;
u32 socket tx, rx, other;
u32 out[n=SENT], in_[n=TAKEN], times[n=1];
timer_start();
i in [0, SENT) out[i] <- (u32)i;
parallel {
    i in [0, SENT) tx[] <- out[i];
    { i in [0, TAKEN) in_[i] <- rx[]; i in [0, 12) other[] <- in_[i]; times[0] <- timer_read(); }
}
"""
PARTNER = """xp param SENT, TAKEN;
u32 socket tx, rx;
u32 sum[n=1];
parallel {
    i in [0, TAKEN) tx[] <- 5;
    i in [0, SENT) { u32 value = rx[]; sum[0] <- (sum[0] * 3) ^ value; }
}
"""
TRADE_LAYOUT = """let [go back other] = color()
let a = code(tile(0 0) 'trader [SENT:SENT TAKEN:TAKEN tx:go rx:back other:other])
a : paint(go [C>R])  a : paint(other [C>L])  a : paint(back [R>C; C>R])
let b = code(tile(1 0) 'partner [SENT:SENT TAKEN:TAKEN tx:back rx:go])
b : paint(go [L>C])  b : paint(back [C>L])
union(a b)"""

CROSSING = """let [a b] = color()
union(paint(code(tile(0 0) 's [GAP:1 tx:a]) a [C>R])  paint(code(tile(2 0) 's [GAP:0 tx:b]) b [C>L])
      paint(paint(code(tile(1 0) 'k [a:a b:b]) a [L>C; C>R]) b [R>C; C>L]))"""

BUFFERED = """let [first second] = color()
union(paint(code(tile(0 0) 'a [tx:first rx:second]) first [C>R])
      paint(paint(code(tile(1 0) 'b [tx:second rx:first]) first [L>C]) second [C>R])
      paint(code(tile(2 0) 'c [tx:first rx:second]) second [L>C]))"""

SYSTOLIC = PLACE + """sp socket east, south;
sp total[n=1];
xp x = (xp)column[0], y = (xp)row[0];
step in [0, 600) {
    sp a = (sp)step, b = (sp)x;
    if (x > 0) a = east[];
    if (y > 0) b = south[];
    if (x < 11) east[] <- a;
    if (y < 11) south[] <- b;
    total[0] <+- a * b;
}
"""
SYSTOLIC_LAYOUT = """include "mesh.paint"
let [east west south north] = color()
union(code(rect(0 0 12 12) 'cell [east:east south:south]) halo_routes(12 12 east west south north))"""

# A microthread that has slept for a receive then makes a long send, which is cut in two.
SLEEPER = """import timer;
xp socket tx, rx;
xp v[n=80], w[n=4];
u32 times[n=1];
timer_start();
parallel { i in [0, 40) v[i] <- rx[]; i in [0, 4) tx[] <- w[i]; }
parallel { i in [0, 80) tx[] <- v[i]; i in [0, 4) w[i] <- rx[]; }
times[0] <- timer_read();
"""
WAKER = """xp socket tx, rx;
xp v[n=84], idle[n=1];
i in [0, 9) idle[0] <- idle[0] * 3 ^ i;
i in [0, 44) tx[] <- v[i];
i in [0, 84) { xp value = rx[]; idle[0] <- idle[0] * 3 ^ value; }
"""


def random_sweeps(draw):
    """Runs of vector instructions over windows of a few arrays, which may overlap."""
    kind = draw.choice(("sp", "sp", "u32", "xp", "hp"))
    pitch = draw.choice((12, 13))
    operators = "+-*^" if kind in ("u32", "xp") else "+-*"
    lines = [f"{kind} a[r=9][c={pitch}], b[r=9][c={pitch}], d[r=9][c={pitch}];",
             f"{kind} p = ({kind})(column[0] & 3), q = ({kind})(row[0] & 1);",
             f"r in [0, 9) c in [0, {pitch}) {{ a[r][c] <- ({kind})((r + c + (xp)row[0]) & 3);"
             f" b[r][c] <- ({kind})((r * c + (xp)column[0]) & 1); }}",
             "step in [0, 2) {"]

    def window():
        return f"{draw.choice('abd')}[i + {draw.randrange(3)}][j + {draw.randrange(4)}]"

    for _ in range(3):
        lines.append(f"{{ let i in [0, {draw.randint(1, 7)}); let j in [0, {draw.randint(1, 9)});")
        result = window()
        for _ in range(draw.randint(1, 4)):
            other = draw.choice((window(), window(), "p", "q", "1", "b[i][0]"))
            lines.append(f"∀i ∀j {result} <- {draw.choice((result, window()))} {draw.choice(operators)} {other};")
            if draw.random() < 0.3:
                result = window()
        lines.append("}")
    return PLACE + "\n".join(lines) + "\n}\n"

LATE_READER = """xp v[n=4];
iqueue rx register(IQ2) = {.color=2};
recv late register(T00) = {.qid=rx, .length=4, .upr=HIGH, .utid=0};
vector all register(T01) = {.base=v, .length=4};
dawdle: add16 R0 = R0, 1; lt16 P0 = R0, 20; P0? jnc dawdle;
imov16 [all] = [late];
"""

# The middle PE turns color 3 from left to right, which is the way that color 2 goes.
TURNED = """let fixed = color(2)  let turned = color(3)
union(paint(paint(code(tile(0 0) 'a [p:fixed q:turned]) fixed [C>R]) turned [C>R])
      paint(paint(code(tile(1 0) 'b []) fixed [L>R]) turned [L>U; L>D])
      paint(paint(code(tile(2 0) 'c [p:fixed q:turned]) fixed [L>C]) turned [L>C]))"""


class Shortcuts(MachineTest):
    def check(self, files, *settings):
        self.paint(files, *settings)
        for threads in (1, 2):
            self.command(COMPARE, "image", f"threads={threads}", says="equal")

    def test_parcels_wait_for_room_and_leave_their_rings_true(self):
        for count, slow, lag in ((1, 3, 30), (2, 5, 30), (7, 4, 1), (8, 2, 2), (8, 6, 5), (4, 3, 3),
                                 (12, 4, 30), (16, 3, 4)):
            with self.subTest(count=count, slow=slow, lag=lag):
                self.check({"shift.w": SHIFT, "bench.paint": SHIFT_LAYOUT},
                           f"N={count}", f"SLOW={slow}", f"LAG={lag}")

    def test_a_run_lasts_until_a_wavelet_that_was_held_up_has_arrived(self):
        """A microthread empties a full queue as the last act, and lets in one that nobody reads."""
        self.check({"a.w": "xp socket tx, rx;\ni in [0, 5) tx[] <- i;\n", "b.yeti": LATE_READER, "bench.paint": PAIR})

    def test_a_color_may_be_turned_on_to_the_link_of_a_fixed_one(self):
        self.check({"a.w": "xp socket p, q;\ni in [0, 40) { p[] <- i; q[] <- i; }\n",
                    "b.yeti": "routing st16 [0x7c03] = 2;\n",
                    "c.w": "xp socket p, q;\nxp v[n=1];\ni in [0, 40) { v[0] <+- q[]; v[0] <+- p[]; v[0] <- v[0] * 3; }\n",
                    "bench.paint": TURNED})

    def test_inline_transfers_wait_for_room(self):
        head = "import timer;\nxp socket tx, rx;\nxp v[n=5];\nu32 times[n=1];\ntimer_start();\n"
        stamp = "times[0] <- times[0] * 3 + timer_read();"
        for send, receive in (("tx[] <- k;", "v[0] <+- rx[];"),
                              ("i in [0, 5) tx[] <- v[i] + k;", "i in [0, 5) v[i] <- rx[];")):
            with self.subTest(send=send):
                self.check({"a.w": f"{head}k in [0, 200) {{ {send} {stamp} }}\n",
                            "b.w": f"{head}k in [0, 200) {{ {receive} {stamp} i in [0, k & 15) v[1] <- v[1] * 3 ^ i; }}\n",
                            "bench.paint": PAIR})

    def test_a_task_that_polls_sees_each_wavelet_in_its_cycle(self):
        for pause in (1, 2, 5):
            self.check({"a.w": "xp socket tx, rx;\nxp idle[n=1];\n"
                               f"k in [1, 30) {{ i in [0, {pause} + k) idle[0] <- idle[0] * 3 ^ i; tx[] <- k; }}\n",
                        "b.w": "xp socket tx, rx;\nxp flag[n=1], spins[n=1];\ni in [0, ∞) flag[0] <- rx[];\n"
                               "while (flag[0] < 29) { spins[0] <- spins[0] * 3 + flag[0]; }\n",
                        "bench.paint": PAIR})

    def test_a_buffer_fills_and_drains(self):
        head = "import timer;\nu32 socket tx, rx;\nu32 v[n=1], times[n=1];\ntimer_start();\n"
        stamp = "times[0] <- times[0] * 3 + timer_read();"
        for kind, length in (("u32", 7), ("xp", 50)):
            with self.subTest(kind=kind):
                self.check({"a.w": f"{head}k in [0, 40) {{ i in [0, 24) tx[] <- 70000 * (u32)k; {stamp} }}\n",
                            "b.w": f"{kind} socket tx, rx;\n{kind} store[n={length}];\n{kind} fifo q = {{.mem=store}};\n"
                                   "i in [0, ∞) q[] <- rx[];\ni in [0, ∞) tx[] <- q[];\n",
                            "c.w": f"{head}k in [0, 40) {{ i in [0, 24) v[0] <+- rx[]; {stamp}"
                                   " i in [0, k & 8) v[0] <- v[0] * 3 ^ (u32)i; }\n",
                            "bench.paint": BUFFERED})

    def test_a_parked_send_stops_short_of_the_next_task(self):
        for sent, taken in ((200, 30), (200, 61), (400, 150), (40, 200)):
            with self.subTest(sent=sent, taken=taken):
                self.check({"trader.w": TRADER, "partner.w": PARTNER, "bench.paint": TRADE_LAYOUT},
                           f"SENT={sent}", f"TAKEN={taken}")

    def test_parked_receives_are_profiled_as_any_others(self):
        """A report keeps PEs from parking."""
        source = "xp param GAP;\nu32 socket tx;\nxp idle[n=1];\n" \
                 "k in [0, 9) { i in [0, 20) tx[] <- 5; i in [0, GAP + k) idle[0] <- idle[0] * 3 ^ i; }\n"
        for older, younger in ((90, 60), (70, 170), (130, 175)):
            self.paint({"s.w": source, "bench.paint": CROSSING,
                        "k.w": "u32 socket a, b;\nu32 x[n=180], y[n=180];\n"
                               f"parallel {{ i in [0, {older}) x[i] <- a[]; i in [0, {younger}) y[i] <- b[]; }}\n"
                               f"parallel {{ i in [{younger}, 180) y[i] <- b[]; i in [{older}, 180) x[i] <- a[]; }}\n"})
            self.command("simfabric", "elf=image", "core=core", "profile-out=parked")
            self.command("simfabric", "elf=image", "core=core", "profile-out=stepped", "report=page")
            self.assertEqual(Path("parked").read_text(), Path("stepped").read_text())

    def test_a_send_does_not_inherit_its_microthreads_sleep(self):
        self.paint({"a.w": SLEEPER, "b.w": WAKER, "bench.paint": PAIR})
        whole = self.command("tungsten", "run", "image", "--print", "a.times").stdout
        for cap in (150, 250):
            self.command("simfabric", "elf=image", "core=core", f"cycles={cap}", status=4)
            self.assertEqual(self.command("tungsten", "run", "core", "--print", "a.times").stdout, whole)

    def test_a_parked_receive_that_is_never_finished_is_a_deadlock(self):
        self.paint({"k.w": "u32 socket rx;\nu32 v[n=100];\ni in [0, 100) v[i] <- rx[];\n",
                    "s.w": "u32 socket tx;\ni in [0, 30) tx[] <- 5;\n",
                    "bench.paint": "let c = color()\nunion(paint(code(tile(0 0) 's [tx:c]) c [C>R])"
                                   " paint(code(tile(1 0) 'k [rx:c]) c [L>C; C>R]))"})
        self.command("tungsten", "run", "image", status=3, says="k.w:3: waits to receive on rx")
        self.command(COMPARE, "image", says="equal")

    def test_a_sweep_into_a_bad_address_faults_as_it_starts(self):
        self.paint({"k.yeti": "vector d register(T00) = {.base=0x100, .length=4, .stride=2};\n"
                              "nop; yield;\nfscales [0x6000] = [T00], [T00];\n",
                    "bench.paint": "code(tile() 'k)"})
        self.command(COMPARE, "image", says="equal")

    def test_a_systolic_array_whose_gangs_are_broken_up(self):
        self.check({"cell.w": SYSTOLIC, "bench.paint": SYSTOLIC_LAYOUT})

    def test_a_whole_gang_sweeps_as_each_pe_would(self):
        for seed in range(40):
            with self.subTest(seed=seed):
                self.paint({"k.w": random_sweeps(random.Random(seed)), "bench.paint": "code(rect(0 0 8 8) 'k)"})
                self.command(COMPARE, "image", says="equal")


if __name__ == "__main__":
    unittest.main()
