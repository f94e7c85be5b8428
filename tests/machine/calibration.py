"""The simulator and its reference against published cycle counts. Each row must be within 10%, and
docs/timing.md must show what this measures.

The programs are in Yeti, so that no change to the compiler moves them. With the word `print`, this
prints the page's table.
"""

import os
import re
import sys
import unittest
from pathlib import Path

import numpy as np

sys.path.insert(0, os.path.join(os.environ["SOURCE_ROOT"], "tests", "commands"))
from support import BIN, SOURCE_ROOT, CommandTest, kernel  # noqa: E402

COMPARE = BIN.parent / "tests" / "machine" / "compare"
CSL_TIMER, TUNGSTEN_TIMER = 10, 40
TOLERANCE = 0.1


def stopwatch(declarations, work):
    return f"""u16 took[1];
        {declarations}
        st16 [0x7b34] = 4;  ld16 Rc = [0x7b30];
        {work}
        ld16 Rd = [0x7b30];  sub16 Rd = Rd, Rc;  sub16 Rd = Rd, 1;  st16 [took] = Rd;"""


def vector(name, address, length, stride=1, register="", more=""):
    place = f"register({register})" if register else ""
    return f"vector {name} {place} = {{.base={address}, .length={length}, .stride={stride}{more}}};\n"


def loaded(instruction, length, second=0x3004, stride=1):
    """An instruction on d, a and b, after it loads the descriptors that it uses."""
    declarations = "".join(vector(name, address, length, stride)
                           for name, address in (("d", 0x100), ("a", 0x100), ("b", second)))
    loads = "".join(f"{load} {register} = [{name}];" for load, register, name in (
        ("lddwds", "T20", "d"), ("lds0wds", "T00", "a"), ("lds1wds", "T10", "b")) if register in instruction)
    return stopwatch(declarations, loads + instruction)


MULTIPLY_ADD = "fmacs [T20] = [T00], [T10], D0;"
ADD = "fadds [T20] = [T00], [T10];"
COPY = "fmov32 [T20] = [T10];"


def ends(length, receive=0, send=1):
    """Descriptors: `rx` and `tx` for the fabric and `v` for memory, to be loaded."""
    return f"""iqueue in register(IQ0) = {{.color={receive}}};  oqueue out register(OQ0) = {{.color={send}}};
        recv rx = {{.length={length}, .qid=IQ0}};  send tx = {{.length={length}, .qid=OQ0}};
        {vector("v", 0x100, length)}"""


SEND = "lddwds T20 = [tx]; lds0wds T00 = [v]; fmov32 [T20] = [T00];"
RECEIVE = "lddwds T21 = [v]; lds0wds T01 = [rx]; fmov32 [T21] = [T01];"
RELAY = "lddwds T20 = [tx]; lds0wds T01 = [rx]; fmov32 [T20] = [T01];"
ADD_ON = "lddwds T20 = [tx]; lds0wds T01 = [rx]; lds1wds T10 = [v]; fadds [T20] = [T01], [T10];"
ADD_UP = "lddwds T21 = [v]; lds0wds T01 = [rx]; fadds [T21] = [T01], [T21];"

ECHO_ROW = """let out = color(1)  let back = color(0)
hstack(paint(paint(code(tile() 'first) out [C>R]) back [R>C])
       paint(paint(rect(0 0 P-2 1) out [L>R]) back [R>L])
       paint(paint(code(tile() 'last) out [L>C]) back [C>L]))"""
CHAIN = """let in = color(0)  let out = color(1)
let row = hstack(code(tile() 'first) code(rect(0 0 P-2 1) 'middle) code(tile() 'last))
colorpair(paint(paint(row out [C>R|R]) in [L|LXC]) in out)"""


def halo_exchange():
    """Four joins in turn, each of a guarded receive and a guarded send. Its edges have 19 or 17 values."""
    declarations, work = "u16 count[1];\n", ""
    for way, (length, register) in enumerate(((19, 0x7c46), (19, 0x7c46), (17, 0x7c45), (17, 0x7c45))):
        sender, receiver = ("SIDE - 1", 0) if way % 2 == 0 else (0, "SIDE - 1")
        declarations += f"""iqueue i{way} register(IQ{way}) = {{.color={2 * way}}};
            oqueue o{way} register(OQ{way}) = {{.color={2 * way + 1}}};
            send tx{way} = {{.length={length}, .qid=OQ{way}, .utid=0, .upr=HIGH}};
            recv rx{way} = {{.length={length}, .qid=IQ{way}, .utid=1, .upr=HIGH}};
            {vector(f"v{way}", 0x100, length)}"""
        work += f"""ld16 R0 = [{register}];  eq16 P0 = R0, {receiver};  P0? jnc got{way};
            lddwds T21 = [v{way}];  lds0wds T01 = [rx{way}];  fmov32 [T21] = [T01];
            got{way}: ld16 R0 = [{register}];  eq16 P0 = R0, {sender};  P0? jnc sent{way};
            lddwds T20 = [tx{way}];  lds0wds T00 = [v{way}];  fmov32 [T20] = [T00];
            sent{way}: join 3;  ld16 R1 = [count];  add16 R1 = R1, 1;  st16 [count] = R1;\n"""
    return "param SIDE = 2;\n" + stopwatch(declarations, f"step: {work} add16 R2 = R2, 1; lt16 P0 = R2, 8; P0? jnc step;")


HALO = """define way(r n leave arrive) {
    let in = color(n)  let out = color(n + 1)
    colorpair(paint(paint(r out leave) in arrive) in out)
}
let r = code(rect(0 0 P P) 'first [SIDE:P])
r : way(0 [C>R|R] [L|LXC])  r : way(2 [C>L|L] [R|RXC])  r : way(4 [C>U|U] [D|DXC])  r : way(6 [C>D|D] [U|UXC])"""


def counts(name, published, ours):
    """A row: its name, both lists of counts, what was compared, and the worst error."""
    return name, published, ours, "Counts", max((got / wanted - 1 for got, wanted in zip(ours, published)), key=abs)


def slope(name, published, sizes, measure, per_size=False):
    """A row whose set-up code is unknown: how its counts, or its counts divided by the size, grow with that size."""
    ours = [measure(size) for size in sizes]
    wanted, got = (np.polyfit(sizes, np.divide(row, sizes if per_size else 1), 1)[0] for row in (published, ours))
    return name, published, ours, "Slope", got / wanted - 1


class Calibration(CommandTest):
    def on_mesh(self, layout, pes, **kernels):
        """The longest time that a PE's stopwatch shows, which is the same in both simulators."""
        self.paint({"bench.paint": layout, **{f"{name}.yeti": text for name, text in kernels.items()}}, f"P={pes}")
        self.command(COMPARE, "image", says="equal at cycle")
        printed = self.command(COMPARE, "image", "print=took").stdout
        return max(map(int, re.findall(r"^took .*: (\d+)$", printed, re.M)))

    def alone(self, text, settings=""):
        return self.on_mesh(f"code(tile() 'first [{settings}])", 1, first=text)

    def timed(self, name, settings=""):
        return self.alone(stopwatch("", kernel(name)), settings)

    def echo(self, pes, length):
        asking = ends(length) if length == 1 else ends(length).replace("OQ0}", "OQ0, .utid=0, .upr=HIGH}")
        return self.on_mesh(ECHO_ROW, pes, first=stopwatch(asking, SEND + RECEIVE), last=ends(length, 1, 0) + RELAY) + CSL_TIMER

    def chain(self, pes, length, middle, last):
        # Each clock starts with the first PE's, which has the same two instructions to run first.
        return self.on_mesh(CHAIN, pes, **{name: stopwatch(ends(length), work) for name, work in (
            ("first", SEND), ("middle", middle), ("last", last))})

    def row_sum(self, pes, length):
        """The published clock starts two cycles later for each hop."""
        return self.chain(pes, length, ADD_ON, ADD_UP) - 2 * (pes - 1) + CSL_TIMER

    def rows(self):
        def csl(text):
            return self.alone(text) + CSL_TIMER

        yield counts("Sum of three arrays of 1024 `sp`, as a stepped loop", [4157], [self.timed("sum_stepped") + TUNGSTEN_TIMER])
        yield counts("The same, as two vector adds", [1075], [self.timed("sum_vectors") + TUNGSTEN_TIMER])
        yield counts("8 Jacobi steps on a 17 x 19 tile", [17281], [8 * (self.timed("jacobi_step") + TUNGSTEN_TIMER)])
        yield counts("Their halo exchange, on 2 x 2 and 16 x 16 PEs", [1843, 2124], [
            self.on_mesh(HALO, side, first=halo_exchange()) + 8 * TUNGSTEN_TIMER for side in (2, 16)])
        yield counts("A round of a wait loop: compare, taken branch, store, subtract, `jmp`", [9], [
            self.timed("wait_loop", "ROUNDS:11") - self.timed("wait_loop", "ROUNDS:10")])
        lengths = (1, 16, 64, 256, 1024)
        yield counts("`sp` multiply-add of 1, 16, 64, 256, 1024", [18, 33, 81, 273, 1041], [csl(loaded(MULTIPLY_ADD, n)) for n in lengths])
        yield counts("`sp` add of the same", [17, 24, 48, 144, 528], [csl(loaded(ADD, n)) for n in lengths])
        yield counts("1024 `sp`: copy, multiply, multiply-add in one bank", [271, 1040, 2064], [
            csl(loaded(COPY, 1024)), csl(loaded("fmuls [T20] = [T00], [T10];", 1024)), csl(loaded(MULTIPLY_ADD, 1024, 0x3000))])
        yield counts("4096 `hp` multiply-adds", [1040], [csl(loaded("fmach [T20] = [T00], [T10], R0;", 4096))])
        wide, serial = "add16 [T20] = [T00], [T10];", "imul16 R0 = R0, R0; add16 R0 = R0, 1;" * 256
        ready = vector("d", 0x100, 2048, register="T20") + vector("a", 0x100, 2048, register="T00") + vector("b", 0x3004, 2048, register="T10")
        yield counts("2048 16-bit adds; 256 dependent multiplies and adds; both", [514, 514, 1027], [
            self.alone(stopwatch(ready, work)) for work in (wide, serial, wide + serial)])
        yield slope("One wavelet to the end of 2, 8, 32, 64 PEs and back", [44, 68, 164, 292], (2, 8, 32, 64), lambda pes: self.echo(pes, 1))
        yield counts("64 wavelets, the same way", [107, 131, 227, 355], [self.echo(pes, 64) for pes in (2, 8, 32, 64)])
        yield counts("Sum of 32 `sp` along 2, 4, 8, 16, 32 PEs", [58, 73, 101, 158, 273], [self.row_sum(pes, 32) for pes in (2, 4, 8, 16, 32)])
        yield counts("Sum of 8, 128, 512 `sp` along 8 PEs", [77, 199, 588], [self.row_sum(8, n) for n in (8, 128, 512)])
        yield counts("8 wavelets over one hop, from the send's issue", [19], [self.chain(2, 8, "", RECEIVE) - 5])
        yield counts("64 and 512 wavelets, stored and sent on over 1 and 8 hops", [
            round(1.001 * hops * n + 16.1 * hops + 16.5) for n in (64, 512) for hops in (1, 8)], [
            self.chain(hops + 1, n, RECEIVE + SEND, RECEIVE) + CSL_TIMER for n in (64, 512) for hops in (1, 8)])
        # The arrays' places are not published. Only sources in one bank give the count at a stride of 8.
        yield slope("256 `sp` adds in place, at strides 1, 2, 4, 8", [162, 290, 546, 799], (1, 2, 4, 8),
                    lambda stride: csl(loaded(ADD, 256, 0x3000 if stride == 8 else 0x3004, stride)))
        yield slope("256 `sp` copied, at strides 1, 4", [92, 284], (1, 4), lambda stride: csl(loaded(COPY, 256, stride=stride)))
        yield slope("`hp` matrix times vector, of side 8, 64, 128", [94, 1335, 5046], (8, 64, 128),
                    lambda side: self.timed("matrix_times_vector", f"SIDE:{side}") + CSL_TIMER, per_size=True)

    def test_each_row_is_within_the_tolerance_and_on_the_page(self):
        table = []
        for name, published, ours, compared, error in self.rows():
            with self.subTest(name):
                self.assertLessEqual(abs(error), TOLERANCE, f"{ours}, against {published}")
            listed = " | ".join(", ".join(map(str, row)) for row in (published, ours))
            table.append(f"| {name} | {listed} | {compared} | {round(100 * error):+d}% |".replace("+0%", "0%"))
        if "print" in sys.argv:
            print("\n".join(table))
        page = Path(SOURCE_ROOT, "docs", "timing.md").read_text()
        self.assertEqual(re.findall(r"^\|.*% \|$", page.split("## Against published counts")[1].split("\n## ")[0], re.M), table)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
