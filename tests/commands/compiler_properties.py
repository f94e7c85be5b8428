"""Random kernels that lean on the vectoriser and on threads give the same values however they are
compiled. `compiler_properties.py` tries a few; SEEDS=1000 in the environment tries more."""

import os
import random
import unittest

from support import CommandTest

SEEDS = range(int(os.environ.get("SEEDS", 25)))
BOUNDS = ("1", "2", "5", "8", "n[0]", "n[1]", "n[2]", "n[3]")
HEAD = "xp n[4] = {0, 1, 3, 6};\n"


def numbers(draw, count):
    return "{" + ", ".join(str(draw.randint(0, 9)) for _ in range(count)) + "}"


def element(draw, indices):
    """An element of one of three arrays, two of which are the same words."""
    steps = ("1", "1", "1", "1", "2", "-1", "0", "n[1]")
    terms = [f"{draw.choice(steps if k == 0 else ('8', '8', '1', '-8', '0'))} * {index}"
             for k, index in enumerate(reversed(indices))]
    return f"{draw.choice(('out', 'out', 'view', 'other'))}[{' + '.join(terms)} + " \
           f"{draw.choice(('120', '120', '121', '119', '128', '120 + n[1]', '200'))}]"


def expression(draw, indices, depth):
    if not depth:
        return draw.choice((element(draw, indices), element(draw, indices), "t", "t", "0x3",
                            draw.choice(("total", "0x4"))))
    operands = [expression(draw, indices, draw.randrange(depth)) for _ in range(2)]
    return draw.choice(("({} + {})", "({} - {})", "({} ^ {})", "max({}, {})")).format(*operands)


def nest(draw):
    indices = "ijk"[:draw.choice((1, 1, 2, 2, 3))]
    heads = [f"{index} in [{draw.choice('001')}, {draw.choice(BOUNDS)}) {{" for index in indices]
    if len(indices) > 1 and draw.random() < 0.3:
        heads[0] += f" t = {element(draw, indices[0])};"
    body = [draw.choice((f"{element(draw, indices)} <-", f"{element(draw, indices)} <-",
                         f"{element(draw, indices)} <+-", "total <+-", "t <-"))
            + f" {expression(draw, indices, draw.randint(0, 2))};"
            for _ in range(draw.choice((1, 1, 2, 3)))]
    after = draw.choice(("", "", "total <+- t;"))
    return f"{{ KIND t = 2; {' '.join(heads + body)} {'}' * len(indices)} {after} }}\n"


def loops_kernel(draw):
    text = (f"{HEAD}KIND out[330] = {numbers(draw, 330)}, view[330] address(&out);\n"
            f"KIND other[330] = {numbers(draw, 330)}, total = 1;\n"
            + "".join(nest(draw) for _ in range(20))
            + "i in [0, 330) out[i] <+- other[i] * 3;\nout[0] <- total;\n")
    return text.replace("KIND", draw.choice(("xp", "u32")))


def rows_kernel(draw):
    """Loops along rows that are chosen at run time, and so may or may not be one row."""
    width = draw.choice((6, 8, 10))

    def cell():
        row = draw.choice(("n[1]", "n[2]", "n[3] & 3", "(n[2] & 3) + 1", "k", "k + 1", "2"))
        return f"out[{row}][{draw.choice(('j', 'j', 'j', 'j + 1', '1', f'{width - 1} - j'))}]"

    def loop():
        body = "".join(f"{cell()} <- ({cell()} ^ {cell()}) + 3;" for _ in range(draw.randint(1, 2)))
        upper = draw.choice((width - 1, width, width + 1, 5, "n[3]", "n[3] & 7"))
        return f"k in [1, 4) {{ j in [{draw.choice('01k')}, {upper}) {{ {body} }} n[0] += 1; }}\n"

    return (f"{HEAD}xp out[7][{width}] = {numbers(draw, 7 * width)};\n"
            + "".join(loop() for _ in range(20)))


def pipeline(draw, free, row):
    """Branches that hand the same number of values along some of the `free` channels."""
    head, a, b = draw.choice((
        ("", "0", "round"),
        (f"i in [0, {draw.choice(BOUNDS)})", "i", draw.choice(("7 - i", "round"))),
        (f"i in [0, {draw.choice(BOUNDS)}) j in [0, {draw.choice(BOUNDS)})", "j", "i")))
    head = draw.choice(("", "", "if (round) ")) + head

    def changed(value):
        return draw.choice(("{}", "{}", "{} + k", f"{{}} + data[{a}][{b}]", "{} * 2 + 1",
                            "large({})")).format(value)

    branches, value = [], changed(draw.choice((f"data[{a}][{b}]", "k")))
    while free and (not branches or draw.random() < 0.3):
        into, out_of = free.pop()
        branches.append(f"{head} {into}[] <- {value};")
        value = changed(f"{out_of}[]")
    return branches + [draw.choice((
        f"{head} out[{row}][{a}][{b}] <- {value};",
        f"{head} out[{row}][0][0] <+- {value};",
        f"{{ KIND sum = 0; {head} sum += {value}; out[{row}][1][round] <- sum; }}",
        f"{head} {{ KIND v = {value}; out[{row}][{a}][{b}] <- v + v; }}"))]


def parallel(draw, first_row):
    free = [(f"tx{k}", f"rx{k}") for k in range(6)] + [("held", "held")]
    draw.shuffle(free)
    branches = [f"i in [0, 8) out[{first_row}][i][round] <- data[i][2] * k + 1;"]
    while free and draw.random() < 0.85:
        branches += pipeline(draw, free, first_row + len(free))
    draw.shuffle(branches)
    if draw.random() < 0.4:
        branches[:2] = ["parallel { " + " ".join(branches[:2]) + " }"]
    return "parallel {\n" + "\n".join(branches) + f"\n}}\nk = min(k + out[{first_row}][0][0], 7);\n"


def threads_kernel(draw):
    text = (f"{HEAD}KIND socket {', '.join(f'tx{k}, rx{k}' for k in range(6))};\n"
            f"KIND store[{draw.choice((1, 3, 40))}];\nKIND fifo held = {{.mem=store}};\n"
            f"KIND data[8][8] = {{{', '.join(numbers(draw, 8) for _ in range(8))}}};\n"
            "KIND out[16][8][8], k = data[0][1];\nfunction large(KIND v) -> KIND {\n"
            + "v = min(v + data[1][1], 50);\n" * draw.choice((1, 80)) + "return v; }\n"
            f"round in [0, 2) {{\n{parallel(draw, 0)}{parallel(draw, 8)}}}\n")
    return text.replace("KIND", draw.choice(("xp", "u32", "sp", "hp")))


LOOPBACK = ("let pe = tile()\n"
            + "".join(f"let c{k} = color()\npe : paint(c{k} [C>C])\n" for k in range(6))
            + f"pe : code('k [{' '.join(f'tx{k}:c{k} rx{k}:c{k}' for k in range(6))}])\n")


class Properties(CommandTest):
    def compare(self, make_kernel, source, *variants):
        for seed in SEEDS:
            kernel = make_kernel(random.Random(seed))
            self.write({"k.w": kernel, "bench.paint": LOOPBACK})
            printed = {self.command("tungsten", "run", source, "--lib=.", "--print=out",
                                    "--toolflag=verify", variant).stdout
                       for variant in ("--toolflag=opt=0", *variants)}
            self.assertEqual(len(printed), 1, f"seed {seed}:\n{kernel}")

    def test_loops_over_arrays_that_overlap(self):
        self.compare(loops_kernel, "k.w", "--toolflag=opt=1")

    def test_loops_along_rows(self):
        self.compare(rows_kernel, "k.w", "--toolflag=opt=1")

    def test_branches_that_pass_values_along(self):
        self.compare(threads_kernel, "bench.paint", "--toolflag=opt=1", "--check")


if __name__ == "__main__":
    unittest.main()
