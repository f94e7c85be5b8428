"""Both sides of each limit of Paint, Yeti and the file formats, as in docs/limits.md."""

import os
import struct
import unittest

from support import CommandTest, caps

PAINT = ("paint", "source=in", "image=image")
ASSEMBLE = ("yetias", "source=in", "out=k.o")
DISASSEMBLE = ("yetias", "disassemble", "source=k.o", "out=text")
MIB = 1 << 20

# These reach no code that smaller cases do not.
large = unittest.skipIf("-fsanitize=" in os.environ.get("CFLAGS", ""), "slow under the sanitizers")


def numbered(text, count):
    return "".join(text.replace("#", str(i)) for i in range(count))


class LimitTest(CommandTest):
    def refused(self, words, text, message):
        self.write({"in": text})
        self.command(*words, status=1, says=message, **caps())

    def accepted(self, words, text):
        self.write({"in": text})
        self.assertEqual(self.command(*words, **caps()).stderr, "")

    def limit(self, words, most, text_of, message, step=1):
        with self.subTest(message):
            self.accepted(words, text_of(most))
            self.refused(words, text_of(most + step), message)


class Paint(LimitTest):
    def setUp(self):
        super().setUp()
        self.write({"two.yeti": "param A; param B;"})

    def repeats(self, most, statement, message):
        self.limit(PAINT, most, lambda n: "let c = color() let r = tile() " + statement * n,
                   message)

    def test_sizes_and_places(self):
        self.limit(PAINT, 4096, lambda n: f"rect(0 0 {n} 4096)", "0 to 4096")
        self.limit(PAINT, 4096, lambda n: f"rep(tile() 'd {n} 0 0)", "a count of 4097")
        self.limit(PAINT, 4096, lambda n: f"range(0 {n}) tile()", "limit of 4096")
        self.limit(PAINT, 4095, lambda n: f"union(tile() tile({n} 0))", "4096 on a side")
        self.limit(PAINT, 4095, lambda n: f"tile(0 {n})", "the limits 0 and 4095")
        self.limit(PAINT, 0, lambda n: f"place(place(tile(1000000 0) {n} 0) (-1000000) 0)",
                   "1000000 PEs from the origin")

    def test_nesting(self):
        self.limit(PAINT, 255, lambda n: "(" * n + "tile()" + ")" * n, "limit of 256")
        self.limit(PAINT, 1998, lambda n: "tile(0" + "+0" * n + " 0)", "limit of 2000")
        self.repeats(16, "r : rep('d 2 1 0) ", "limit of 16")
        self.refused(PAINT, "define f(r) { f(r) } f(tile())", "limit of 2000")
        self.refused(PAINT, "- " * 100000 + "1", "limit of 2000")

    def test_names(self):
        self.limit(PAINT, 1024, lambda n: f"let {'a' * n} = tile()", "limit of 1024 bytes")
        self.limit(PAINT, 1022, lambda n: f'"{"a" * n}" tile()', "limit of 1024 bytes")
        self.repeats(256, "r : name('abc) ", "limit of 1024 bytes")

    def test_arguments(self):
        self.limit(PAINT, 62, lambda n: numbered("let r = code(tile() 'k [A:@v#]) ", n) + "tile()",
                   "limit of 64 geo-variables")
        self.limit(PAINT, 1024,
                   lambda n: f"let r = code(tile() 'k [{numbered('p#:0 ', n)}]) tile()",
                   "limit of 1024 parameters")

    def test_marks_on_a_pe(self):
        self.repeats(1000, "r : paint(c [C>C]) ", "limit of 1000 routes and kernels")

    def test_terminals(self):
        def layout(extra):
            return f"""define end(r n) {{ name(terminal(r 't 'data CENTER c) n) }}
                let c = color()
                let r = union(rect(0 0 128 128) rect(0 128 {extra} 1))
                union(end(r 'a) end(r 'b) transport('a.t 'b.t 'x))"""
        self.limit(PAINT, 0, layout, "limit of 16384 PEs")

    def test_steps_of_evaluation(self):
        self.limit(PAINT, 3995, lambda n: "range(0 3997) " * 999 + f"range(0 {n}) tile()",
                   "limit of 4000000 steps")

    @large
    def test_regions(self):
        self.repeats(19, "r : union(r) ", "limit of 2000000 regions")

    @large
    def test_distinct_pes(self):
        def layout(rows):
            return ("let [c d] = color() union(" +
                    numbered("paint(rect(0 # 1000 1) c [>]) ", rows) +
                    numbered(f"paint(rect(# 0 1 {rows}) d [>]) ", 1000) + ")")
        self.limit(PAINT, 1000, layout, "limit of 1000000 PEs")

    @large
    def test_steps_of_painting(self):
        def layout(coats):
            return ("let c = color() let r = rect(0 0 1000 1000) " + "r : paint(c [>]) " * coats +
                    "union(r rep(tile() 'd 1000 1 1))")
        self.limit(PAINT, 530, layout, "limit of 1073741824 steps", step=10)

    @large
    def test_distinct_kernels(self):
        self.limit(PAINT, 0, lambda n: f"""union(code(rect(0 0 256 256) 'two [A:@x B:@y])
                                           code(rect(256 0 {n} 1) 'two [A:256 B:0]))""",
                   "limit of 65536 distinct kernels")

    @large
    def test_bytes_of_kernels(self):
        self.write({"big.yeti": "param A;" + numbered(f"local xp {'v' * 100000}#;", 80)})
        self.limit(PAINT, 33, lambda n: f"code(rect(0 0 {n} 1) 'big [A:@x])",
                   "limit of 268435456 bytes")

    @large
    def test_lines_of_the_map(self):
        self.write({"many.yeti": numbered("xp v#;", 2000), "one.yeti": "xp v;"})
        self.limit(PAINT, 0, lambda n: "let r = code(tile() 'many) hstack(" + "r " * 1000 +
                   f"code(rect(0 0 {n} 1) 'one))", "limit of 2000000 lines")

    def test_a_fault_in_every_kernel_is_found_without_compiling_them_all(self):
        self.write({"two.yeti": "nop;" * 12000 + "param A; param B; xp c = 1 / 0;"})
        self.refused(PAINT, "code(rect(0 0 200 100) 'two [A:@x B:@y])", "division by zero")


class Yeti(LimitTest):
    def test_nesting(self):
        self.limit(ASSEMBLE, 999, lambda n: "xp a = " + "- " * n + "1;", "more than 1000 deep")
        self.limit(ASSEMBLE, 998, lambda n: "xp a = p0;" + f"param p{n} = 1;" +
                   "".join(f"param p{i} = p{i + 1};" for i in range(n)), "more than 1000 deep")
        self.refused(ASSEMBLE, "xp a = " + "(" * 100000, "more than 1000 deep")

    def test_sizes(self):
        self.limit(ASSEMBLE, 32, lambda n: "xp a" + "[1]" * n + ";", "at most 32 dimensions")
        self.limit(ASSEMBLE, 12287, lambda n: "nop;" * n, "no room in memory for the code")
        self.limit(ASSEMBLE, 64, lambda n: numbered("xp a#[16384] address(0) = {1};", n),
                   "at most 1048576 words")
        self.limit(ASSEMBLE, 131072, lambda n: f"xp {'a' * n};", "limit of 131072 bytes")
        self.limit(ASSEMBLE, 16 * MIB, lambda n: " " * n, "limit of 16777216 bytes")

    @large
    def test_declarations(self):
        for before, each, after in (("", "a#:", ""), ("", "xp a#[0];", ""),
                                    ("", "record r# size(0) {}", ""), ("", "variable xp v;", ""),
                                    ("record r size(1) {", "xp m;", "}")):
            self.limit(ASSEMBLE, 131072, lambda n: before + numbered(each, n) + after,
                       "at most 131072 declarations")

    def test_places_in_an_annotation(self):
        self.accepted(ASSEMBLE, "nop; //@a:1" + " < @a:1" * 1023)
        self.command(*DISASSEMBLE, **caps())
        self.write({"in": "nop; //@a:1" + " < @a:1" * 1024})
        self.command(*ASSEMBLE, says="at most 1023 of", **caps())

    def test_disassembly(self):
        for uses, expected in ((670, {}), (671, {"status": 1, "says": "limit of 67108864 bytes"})):
            self.accepted(ASSEMBLE, f"xp {'a' * 99950};" + "ld16 R0 = [0];" * uses)
            self.command(*DISASSEMBLE, **expected, **caps())

    def test_a_flood_of_mistakes_ends_early(self):
        self.refused(ASSEMBLE, "addd r;" * 2000000, "further errors are not shown")


class Files(LimitTest):
    def test_an_object(self):
        for size, message in ((64 * MIB, "not a Yeti object"), (64 * MIB + 1, "limit of 67108864")):
            self.write({"k.o": b""})
            os.truncate("k.o", size)
            self.command(*DISASSEMBLE, status=1, says=message, **caps())

    @large
    def test_a_pipe(self):
        for size, message in ((1024 * MIB, "not a machine image"), (1024 * MIB + 1, "limit of")):
            self.command("sh", "-c", f"head -c {size} /dev/zero | milink image=/dev/stdin out=out",
                         status=1, says=message, **caps(megabytes=3000))

    def test_dimensions_of_an_array(self):
        self.write({"k.yeti": "xp v;"})
        for rank, expected in ((32, {"says": "v = 7"}), (33, {"status": 1, "says": "limit of 32"})):
            header = repr({"descr": "<i2", "fortran_order": False, "shape": (1,) * rank}).encode()
            start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header))
            self.write({"v.npy": start + header + b"\7\0"})
            self.command("tungsten", "run", "k.yeti", "--in", "v=v.npy", "--print", "v",
                         **expected, **caps())


if __name__ == "__main__":
    unittest.main()
