"""`--check` on random kernels, against plain models; and on what takes several PEs or commands."""

import itertools
import random
import re
import subprocess
import unittest

from support import CommandTest

WORDS = 48
WAYS = ((), ("--toolflag", "opt=0"))


class Numbers:
    """Spells a number as a literal, or as an element that the compiler cannot know."""

    def __init__(self, draw):
        self.draw, self.hidden, self.hides = draw, [0], draw.choice((0, 0.3, 1))

    def __call__(self, value):
        if self.draw.random() >= self.hides:
            return f"({value})"
        self.hidden.append(value)
        return f"given[{len(self.hidden) - 1}]"

    def declaration(self):
        return f"xp given[{len(self.hidden)}] = {{{', '.join(map(str, self.hidden))}}};\n"


def walk(draw, number, first, reach):
    """Loops, a subscript of their indices, and the values that it takes."""
    loops = [(name, draw.randint(-2, 2), draw.randint(1, 6), draw.randint(-reach, reach))
             for name in "ijk"[:draw.randint(0, 3)]]
    heads = "".join(f"{name} in [{number(low)}, {number(low + count)}) "
                    for name, low, count, _ in loops)
    start = first - sum(low * step for _, low, _, step in loops)
    subscript = " + ".join([number(start)] + [f"{number(step)} * {name}" for name, *_, step in loops])
    steps = itertools.product(*([k * step for k in range(count)] for *_, count, step in loops))
    return heads, subscript, [first + sum(each) for each in steps]


class Threads:
    """A random kernel, and the graph of its events. Each event knows all that come before it."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.number = Numbers(self.draw)
        self.events, self.fifos, self.declarations = [], 0, ""
        body, _ = self.parallel(None, 2)
        self.text = f"{self.number.declaration()}xp a[{WORDS}];\n{self.declarations}{body}\n"

    def event(self, causes, words=(), writes=False):
        self.events.append(([cause for cause in causes if cause is not None], set(words), writes))
        return len(self.events) - 1

    def access(self, last):
        words = [-1]
        while min(words) < 0 or max(words) >= WORDS:
            heads, subscript, words = walk(self.draw, self.number, self.draw.randrange(WORDS), 3)
        name, writes = f"e{len(self.events)}", self.draw.random() < 0.4
        self.declarations += f"xp {name}[1];\n"
        start, place = "", f"a[{subscript}]"
        if heads and self.draw.random() < 0.3:
            start, place = f"iterator {name}w = {heads}{place}; ", f"{name}w[]"
        action = f"{place} <- 1;" if writes else f"{name}[0] <+- {place};"
        return f"{{ {start}{heads}{action} }}", self.event([last], words, writes)

    def parallel(self, last, depth):
        """A branch may push to later ones, through FIFOs that never fill."""
        count = self.draw.randint(2, 3)
        texts, ends, waiting = [], [], []
        for branch in range(count):
            text, now, fifo, pushes = "", last, None, []
            if branch + 1 < count and self.fifos < 8:
                fifo, self.fifos = f"q{self.fifos}", self.fifos + 1
                self.declarations += f"xp {fifo}m[8]; xp fifo {fifo} = {{.mem={fifo}m}};\n"
            for _ in range(self.draw.randint(1, 5)):
                choice = self.draw.random()
                if choice < 0.45 and waiting:
                    source, push = waiting.pop(0)
                    piece, now = f"{{ xp token = {source}[]; }}", self.event([now, push])
                elif choice < 0.6 and fifo:
                    piece, now = f"{fifo}[] <- 1;", self.event([now])
                    pushes.append((fifo, now))
                elif choice > 0.93 and depth:
                    piece, now = self.parallel(now, depth - 1)
                else:
                    piece, now = self.access(now)
                text += piece + "\n"
            waiting = pushes
            texts.append(f"{{\n{text}}}")
            ends.append(now)
        return f"parallel {{ {' '.join(texts)} }}", self.event(ends)

    def racing_words(self):
        before, racing = [], set()
        for causes, words, writes in self.events:
            past = set(causes).union(*(before[cause] for cause in causes))
            for other, (_, others, also_writes) in enumerate(self.events[:len(before)]):
                if other not in past and (writes or also_writes):
                    racing |= words & others
            before.append(past)
        return racing


class Checks(CommandTest):
    def findings(self, text, pattern):
        """For each way of running, the number in the fault's text; or None."""
        self.write({"k.w": text})
        for way in WAYS:
            done = subprocess.run(("tungsten", "run", "k.w", "--check", "--toolflag", "verify", *way),
                                  capture_output=True, text=True, env=self.env)
            found = re.search(pattern, done.stderr)
            self.assertEqual(done.returncode, 5 if found else 0, text + done.stderr)
            yield found and int(found[1])

    def test_an_iterator_is_followed_from_the_middle_of_a_row(self):
        """After one element, the next five are a[1], a[2], a[3], a[10] and a[11]."""
        for word, races in ((4, False), (11, True), (12, False)):
            text = f"""xp a[{WORDS}], o[6];
                iterator w = i in [0, 3) j in [0, 4) a[10 * i + j];
                o[5] <- w[];
                parallel {{ k in [0, 5) o[k] <- w[];  a[{word}] <- 1; }}"""
            for found in self.findings(text, r"race between.*word (\d+) of a "):
                self.assertEqual(found, word if races else None)

    def test_races_are_those_of_the_graph(self):
        outcomes = set()
        for seed in range(80):
            kernel = Threads(seed)
            racing = kernel.racing_words()
            outcomes.add(bool(racing))
            for word in self.findings(kernel.text, r"race between.*word (\d+) of a "):
                self.assertIn(word, racing or [None], kernel.text)
        self.assertEqual(outcomes, {False, True})

    def test_a_fault_names_a_bad_subscript_that_the_loop_uses(self):
        outcomes = set()
        for seed in range(80):
            draw = random.Random(seed)
            number, extent = Numbers(draw), draw.choice((30, 23000))
            heads, subscript, used = walk(draw, number, draw.randrange(extent), extent // 8)
            bad = {(value + 32768) % 65536 - 32768 for value in used} - set(range(extent))
            outcomes.add(bool(bad))
            text = f"{number.declaration()}xp a[{extent}];\n{heads}a[{subscript}] <+- 1;\n"
            for value in self.findings(text, r"subscript (-?\d+) of a "):
                self.assertIn(value, bad or [None], text)
        self.assertEqual(outcomes, {False, True})

    def test_two_collectives_share_their_sockets(self):
        self.write({"k.w": "import mesh;\nsp a[2], b[2];\nparallel {\nall_reduce(2, a);\nall_reduce(2, b);\n}\n",
                    "m.paint": """include "mesh.paint"
                        let [e w s n all] = color()
                        union(code(rect(0 0 3 2) 'k [MESH_WIDTH:3 MESH_HEIGHT:2 mesh_east:e
                                   mesh_west:w mesh_south:s mesh_north:n mesh_all:all])
                              mesh_routes(3 2 e w s n all))"""})
        self.command("tungsten", "run", "m.paint", "--check", status=5,
                     says=("socket mesh_west", "@k.w:4", "@k.w:5"))

    def tear_down(self, afterwards, **expected):
        self.write({"k.w": f"""xp socket tx, rx;
            xp routes[24] address(0x7c00), seen[2];
            wv const DOWN = {{0, 0x01c0}};
            seen[0] = 1;
            tx[] <- control(DOWN);
            {afterwards}
            #pragma teardown on
            {{ routes[4] = 0x90;  seen[0] += 1; }}""",
                    "m.paint": "let c = color(4)\npaint(code(tile() 'k [tx:c rx:c]) c [C>C])\n"})
        self.command("tungsten", "run", "m.paint", "--check", "--print", "seen", **expected)

    def test_a_teardown_block_races_unless_a_wavelet_follows_it(self):
        self.tear_down("seen[1] = seen[0];", status=5, says=("word 0 of seen", "k.w:6", "k.w:8"))
        self.tear_down("i in [0, 50) { }  tx[] <- 5;  xp v = rx[];  seen[1] = v + seen[0];",
                       says="seen = 2 7")

    def test_a_core_keeps_what_has_happened(self):
        for rival, status in (("out[8 - at[0]] <- 1;", 5), ("", 0)):
            self.write({"k.w": """xp room[2], a[9], out[9], at[1];  xp fifo q = {.mem=room};
                parallel {
                    %s
                    i in [0, 9) { a[i] <- i; q[] <- i; }
                    { i in [0, 9) out[i] <- a[q[]];  a[at[0]] <- 0; }
                }""" % rival})
            for cap in (5, 30, 60):
                self.command("tungsten", "run", "k.w", "--check", f"--cycles={cap}", "--core=k.core", status=4)
                self.command("tungsten", "run", "k.core", status=status)

    def test_code_that_fills_memory_is_checked(self):
        lines = "".join(f"a[at[{k % 50}]] <+- {k + 1};\n" for k in range(2500))
        self.write({"k.w": f"xp a[50], at[50] = {{1}}, past[1] = {{50}};\n{lines}a[past[0]] <- 1;\n"})
        done = self.command("tungsten", "run", "k.w", "--check", status=5, says="k.w:2502: subscript 50")
        self.assertNotIn("warning", done.stderr)

    def test_only_the_checks_that_do_not_fit_are_left_out(self):
        arrays = "".join(f"xp a{k}[{k + 1}];  first(a{k});\n" for k in range(50))
        self.write({"k.w": "xp o[1];\nfunction first(xp a[]) { iterator all = i in [0, 1) a[i];  o[0] <+- all[]; }\n"
                           f"{arrays}parallel {{ o[0] <- 1; o[0] <- 2; }}\n"})
        self.command("tungsten", "run", "k.w", "--check", status=5,
                     says=("the checks of the length of array parameters do not fit", "word 0 of o"))

    def test_as_many_threads_as_without_checks(self):
        fifos = "".join(f"xp m{k}[2], a{k}[8], b{k}[8]; xp fifo q{k} = {{.mem=m{k}}};\n" for k in range(4))
        transfers = "".join(f"i in [0, n[0]) q{k}[] <- a{k}[i]; i in [0, n[0]) b{k}[i] <- q{k}[];\n"
                            for k in range(4))
        for count, status in ((21, 0), (23, 1)):
            tasks = "".join(f"while (n[{k + 1}] == 0) {{ }}\n" for k in range(count))
            self.write({"k.w": f"xp n[30] = {{8}};\n{fifos}parallel {{\n{transfers}{tasks}"
                               "k in [1, 30) n[k] <- 1;\n}\n"})
            self.command("tungsten", "run", "k.w", status=status)
            done = self.command("tungsten", "run", "k.w", "--check", status=status)
            self.assertNotIn("warning", done.stderr)


if __name__ == "__main__":
    unittest.main()
