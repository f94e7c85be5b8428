"""`carbide emit=c`, as a user builds and calls its file. tests/oracle tries random kernels."""

import os
import re
import shlex
import shutil
import signal
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from support import SOURCE_ROOT, CommandTest, load_module

scheelite = load_module()
sys.path.append(str(SOURCE_ROOT / "tests/programs"))
Program = __import__("run").Program

CC = shlex.split(os.environ.get("CC") or "cc")
COMPILERS = [CC] + [["clang"]] * bool(shutil.which("clang"))
STRICT = "-pedantic -Wall -Wextra -Wshadow -Wconversion -Wdouble-promotion -Wmissing-prototypes -Werror".split()
HAS_FMA = " fma " in Path("/proc/cpuinfo").read_text()


class EmitC(CommandTest):
    def build(self, kernel, main, *flags, name="k.w", words=(), compiler=CC, before=""):
        """`main` is the body of a C program that includes the kernel's file."""
        self.write({name: kernel, "main.c": f'#include "k.c"\n{before}\nint main(void) {{\n{main}\n}}\n'})
        self.command("carbide", f"source={name}", "emit=c", "out=k.c", *words)
        self.command(*compiler, "-std=c11", *STRICT, *flags, "main.c", "-o", "main", "-lm")

    def output(self, *arguments, **options):
        self.build(*arguments, **options)
        return self.command("./main").stdout

    def test_each_run_starts_again_but_arrays_last(self):
        kernel = "xp a[2][2] = {{1, 2}, {3}}; xp runs;\nruns += 1; a[1][1] += a[0][1] * runs;\n"
        self.assertEqual(self.output(kernel, 'k_a[0][1] = 5; int s = k_run(); s += k_run(); printf("%d %d", s, k_a[1][1]);'), "0 10")

    def test_products_are_not_fused(self):
        kernel = "sp a[64], b[64], c[64], fused[64];\ni in [0, 64) { fused[i] = c[i]; fused[i] += a[i] * b[i]; c[i] = a[i] * b[i] + c[i]; }\n"
        main = ("for (int i = 0; i < 64; i++) k_a[i] = k_b[i] = 1 + 0x1p-12f, k_c[i] = -1;\n"
                'k_run(); printf("%a %a", (double)k_c[63], (double)k_fused[63]);')
        for compiler in COMPILERS:
            with self.subTest(compiler):
                said = self.output(kernel, main, "-std=gnu11", "-O3", "-ffp-contract=fast", *["-mfma"] * HAS_FMA, compiler=compiler)
                self.assertEqual(said, "0x1p-11 0x1.0008p-11")
        self.command(*CC, "-ffast-math", "-c", "k.c", status=1, says="would not give the simulator's bits")

    def test_zero_less_a_converted_zero_has_no_sign(self):
        kernel = "xp n[1]; sp a[2];\na[0] = 0.0 - (sp)n[0]; a[1] = -(sp)n[0] + 0.0;\n"
        self.assertEqual(self.output(kernel, 'k_run(); printf("%g %g", (double)k_a[0], (double)k_a[1]);', "-O2"), "0 0")

    def test_names_that_c_has(self):
        kernel = """struct int { xp char, EOF, sp; } double;
            xp run[1], main[1], printf[1], ρ[1], q′[1], NULL[1];
            function fault(xp register, xp errno[]) -> xp { xp stdin = register, NAN = 1, _Bool = 2, k_main = 3, quotient = 4;
                return stdin / NAN + _Bool + k_main + quotient + errno[0]; }
            xp static = 1; double.char = 2; double.EOF = 3; double.sp = 4;
            int in [0, 2) { xp int16_t = int, linux = 1, I = 1; main[0] += fault(int16_t + linux + I, printf); }
            run[0] = static; ρ[0] = double.char + double.EOF + double.sp; q′[0] = 7; NULL[0] = 8;"""
        main = 'k_run(); printf("%d %d %d %d %d", k_main[0], k_run_2[0], k_ρ[0], k_q_u2032[0], k_NULL[0]);'
        for compiler in COMPILERS:
            self.assertEqual(self.output(kernel, main, "-std=gnu11", compiler=compiler), "23 1 9 7 8")
        self.command("carbide", "source=k.w", "emit=c", says=["'run' has to be called k_run_2", "k_q_u2032"])

    def test_file_names(self):
        for name, prefix in (('2d "a\\b"??/*/é\n.w', "é_"), ("my-kernel.w", "my_kernel"), ("2d.w", "k2d"), ("fifo.w", "fifo")):
            with self.subTest(name):
                self.build("xp push[1];\n\npush[0] = 1 / push[0];\n", f"{prefix}_run();", name=name)
                self.command("./main", status=-signal.SIGABRT, says=f"{name}:3: fault: division by zero")
        self.assertEqual(self.output("xp a[1] = {3};", 'printf("%d", other_a[0] + other_run());', words=["prefix=other"]), "3")
        self.command("carbide", "source=k.w", "emit=c", "prefix=a b", status=2, says="prefix=a b")

    def test_sanitizers_name_the_kernels_line(self):
        self.build("xp a[4], n[1];\n\nn[0] = 4;\na[n[0]] = 1;\n", "k_run();", "-fsanitize=undefined", "-fno-sanitize-recover=all")
        self.command("./main", status=1, says=["k.w:4:", "index 4 out of bounds"])

    def test_what_c_would_leave_undefined(self):
        kernel = """xp grid[2][2], n[1] = {3}; u16 u[1] = {65535}; s32 w[3] = {-2147483648, -1}; sp f[1] = {1e30};
            grid[0][n[0]] = u[0] * u[0]; grid[0][0] = f[0]; grid[0][1] = n[0] << u[0];
            w[2] = w[0] / w[1] + w[0] % w[1] - w[1] * w[0] + -w[0];
            if (n[0] < 1 && n[n[0]] > 0) w[2] = 0;"""
        main = 'k_run(); printf("%d %d %d %d", k_grid[1][1], k_grid[0][0], k_grid[0][1], k_w[2]);'
        self.assertEqual(self.output(kernel, main, "-fsanitize=undefined", "-fno-sanitize-recover=all"), "1 32767 0 -2147483648")

    def test_arrays_that_share_words(self):
        kernel = "sp f[2] = {1, 2}; u32 bits[2] address(&f);\nf[0] = f[0] + f[1];\n"
        main = 'k_bits[1] = 0x40800000; k_run(); printf("%x ", k_bits[0]); k_f[1] = 3; k_run(); printf("%x %x", k_bits[0], k_bits[1]);'
        self.assertEqual(self.output(kernel, main, "-O2"), "40a00000 41000000 40400000")

    def test_sockets(self):
        kernel = """xp socket unused, rx, tx; xp store[2], total[1]; xp fifo q = {.mem=store};
            k in [0, ∞) q[] <- rx[];
            i in [0, 3) { xp v = q[]; total[0] += v; tx[] <- -v; }"""
        hooks = """static uint32_t offered, next = 1;
            bool k_receive_wavelet(int socket, uint32_t *bits) { return socket == k_rx && next <= offered && (*bits = next++); }
            bool k_send_wavelet(int socket, uint32_t bits) { return printf("%d:%x ", socket, bits); }"""
        main = """offered = 2; printf("(%d) ", k_run()); offered = 3; printf("(%d) ", k_run());
            k_restart(); offered = 4; printf("(%d) ", k_run()); printf("%d", k_total[0]);"""
        self.assertEqual(self.output(kernel, main, before=hooks), "2:ffff 2:fffe (1) 2:fffd (2) 2:fffc (1) 10")

    def test_faults(self):
        for line, message in (("q[];", "deadlock"), ("while (!a[0]) {}", "deadlock"), ("assert(a[0] > 0);", "the assertion"),
                              ("i in [0, (s32)a[0] + 40000) a[0] = 1;", "the bound does not fit"),
                              ("view.base = 0x7b30 + a[0]; a[0] = view[0];", "this reaches past memory")):
            with self.subTest(line):
                self.build(f"import assert; xp a[1], view[1], store[1]; xp fifo q = {{.mem=store}};\n{line}\n", "k_run();")
                self.command("./main", status=-signal.SIGABRT, says=f"k.w:2: fault: {message}")

    def test_refusals(self):
        for line, name in (("s.flip;", "'.flip'"), ("s[] <- control((wv)1);", "a control wavelet"),
                           ("filter f[counter] = {.socket=s, .limit=3, .maxpass=1};", "the filter 'f'"),
                           ("[[teardown(on)]] { a[0] = 1; }", "the teardown block"),
                           ("a[0] = timer_read();", "the cycle counter"),
                           ("xp at = 0x7b30; a.base = at;", "the cycle counter"),
                           ("xp routes[24] address(0x7c00); routes[0] = 1;", "a register of a route"),
                           ("xp other[1] address(0x7d00) = {1};", "a mapped register")):
            with self.subTest(line):
                self.write({"k.w": f"import timer; u32 a[1]; socket s;\n{line}\n", "k.c": "stale"})
                said = self.command("carbide", "source=k.w", "emit=c", "out=k.c", status=1).stderr
                self.assertRegex(said, rf"^k.w:2:\d+: error: emit=c cannot translate {name}")
                self.assert_files("k.w")
        self.command("carbide", "source=k.w", "emit=c", "check", status=2, says="-fsanitize")

    def test_long_expressions(self):
        kernel = f"xp a[2] = {{1}};\na[1] = {'(' * 400}a[0]{' ^ 3) + 1' * 400};\n"
        self.write({"k.w": kernel})
        with scheelite.Session("k.w") as session:
            session.run()
            wanted = str(session["a"][1])
        for compiler in COMPILERS:
            self.assertEqual(self.output(kernel, 'k_run(); printf("%d", k_a[1]);', compiler=compiler), wanted)

    def test_the_programs_of_the_suite(self):
        def outcome(program):
            def prepare(session, _):
                for name, values in program.data("in"):
                    session[name] = [float.fromhex(each) if "0x" in each else float(each) for each in values]

            settings = {name: [value] for name, value in (line.split("=") for line in program.lines("set"))}
            return scheelite.sweep(program.path, settings, prepare=prepare, reference=program.path)[0].error

        programs = [program for program in map(Program, sorted(SOURCE_ROOT.glob("tests/programs/*/*.w")))
                    if program.data("expect") and not (program.loops or program.messages or program.lines("status"))]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            errors = {program.path.name: error for program, error in zip(programs, pool.map(outcome, programs)) if error}
        self.assertEqual({name: error for name, error in errors.items() if "emit=c cannot translate" not in error}, {})
        self.assertGreater(len(programs) - len(errors), 50)

    def test_standard_functions(self):
        calls = [f"{name}(x[i])" for name in "floor round sqrt rsqrt exp log tanh sigmoid erf sin cos sinpi".split()]
        calls += ["pow(x[i], x[63 - i])", "atan2(x[i], x[63 - i])", "(sp)exp_hp((hp)x[i])", "random_normal(1, (u32)i)"]
        self.write({"k.w": f"import random; sp x[64], y[{len(calls)}][64];\n"
                           + "".join(f"i in [0, 64) y[{row}][i] <- {call};\n" for row, call in enumerate(calls))})

        def prepare(session, _):
            session["x"] = np.random.default_rng(1).normal(size=64) * np.logspace(-3, 6, 64)

        self.assertIsNone(scheelite.sweep("k.w", {}, prepare=prepare, reference="k.w")[0].error)

    def test_sweep_against_a_reference(self):
        self.write({"plain.w": "xp param N; sp x[N], sum[1];\ni in [0, N) sum[0] <+- x[i];\n",
                    "k.w": """xp param N, BACKWARDS; sp x[N], sum[1], own[2];
                              i in [0, N) sum[0] <+- x[BACKWARDS ? N - 1 - i : i];""",
                    "other.w": "sp y[1];", "longer.w": "sp x[9];", "faulty.w": "sp sum[1]; xp z[1];\nz[0] = 1 / z[0];"})

        def errors(reference):
            def prepare(session, params):
                session["x"] = np.array([2.0**24, 1, 1])

            variants = scheelite.sweep("k.w", {"BACKWARDS": [0, 1]}, N=3, prepare=prepare, reference=reference)
            return [variant.error for variant in sorted(variants, key=lambda variant: variant.params["BACKWARDS"])]

        right, wrong = errors("plain.w")
        self.assertIsNone(right)
        shown = re.match(r"sum\[0\] is (\S+), but (\S+) in the reference; 1 of 1", wrong)
        self.assertEqual([float(value) for value in shown.groups()], [2**24 + 2, 2**24])
        self.assertEqual(errors("k.w"), [None, None])
        for reference, part in (("other.w", "no array of the same name"), ("longer.w", "has 12 bytes"),
                                ("faulty.w", "faulty.w:2: fault"), ("missing.w", "missing.w")):
            self.assertIn(part, errors(reference)[0])


if __name__ == "__main__":
    unittest.main()
