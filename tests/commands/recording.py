"""Frames of a run, from the command line."""

import os
import resource
import subprocess
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from support import LONG, CommandTest, caps

RUN = ("tungsten", "run")

COLLATZ = """xp steps[n=1];
xp v = 6;
while (v != 1) {
    if ((v & 1) == 0) v = v >> 1; else v = 3 * v + 1;
    steps[0] += 1;
}
"""

# PE (x, y) goes round x + y times, so the first never does.
UNEVEN = """u16 row[1] address(0x7c45), column[1] address(0x7c46);
sp u[r=2][c=3];
step in [0, (xp)(row[0] + column[0])) {
    sp level = (sp)(100 * row[0] + 10 * column[0]) + (sp)step;
    i in [0, 2) j in [0, 3) u[i][j] <- level + (sp)(3 * i + j) / 8.0;
    u[0][0] <- u[0][0] + 0.0;
}
"""
GRID = "name(code(rect(0 0 W H) 'k) 'pe)"


def uneven_frames(width, height):
    step, y, x, i, j = np.ogrid[:width + height - 2, :height, :width, :2, :3]
    return np.where(step < x + y, 100 * y + 10 * x + step + (3 * i + j) / 8, np.nan).astype("f4")


class AtALine(CommandTest):
    def frames(self, kernel, name, line, *more):
        """Also holds the kernel's results to those of a plain run."""
        self.write({"k.w": kernel})
        self.command(*RUN, "k.w", "--out", "out=plain.npy", *more)
        self.command(*RUN, "k.w", "--out", "out=recorded.npy", "--record", f"{name}=f.npy", "--at", line,
                     "--toolflag", "verify", *more)
        self.assertEqual(Path("plain.npy").read_bytes(), Path("recorded.npy").read_bytes())
        return np.load("f.npy").tolist()

    def test_lines_are_printed_in_order_of_time_and_cost_no_cycles(self):
        self.write({"k.w": COLLATZ})
        lines = self.command(*RUN, "k.w", "--show", "v", "--at", "k.w:5", "--show", "steps", "--at", "k.w:4",
                             "--log").stdout.splitlines()
        self.assertRegex(lines[1], r"^cycle \d+, PE \(0, 0\), k.w:5: v = 3$")
        self.assertEqual([line.split(": ")[1] for line in lines[:6]],
                         ["steps = 0", "v = 3", "steps = 1", "v = 10", "steps = 2", "v = 5"])
        self.assertEqual(lines[16:], self.command(*RUN, "k.w").stdout.splitlines())

    def test_inside_and_around_loops_that_would_be_vectors(self):
        kernel = """sp out[n=40], x[n=40];
        i in [0, 40) x[i] <- (sp)i;
        t in [0, 3) {
            i in [0, 40) out[i] <- out[i] + x[i];
            i in [0, 40) {
                sp half = x[i] * 0.5;
                out[i] <- out[i] + half;
            }
        }"""
        x = np.arange(40)
        for flags in ((), ("--toolflag", "opt=0"), ("--toolflag", "debug"), ("--check",), ("--profile",)):
            self.assertEqual(self.frames(kernel, "out", "k.w:5", *flags), [list(x * (1.5 * t + 1)) for t in range(3)])
            self.assertEqual(self.frames(kernel, "half", "k.w:7", *flags), 3 * list(x / 2))
        self.assertEqual(self.frames(kernel, "t", "k.w:4"), [0, 1, 2])
        self.assertEqual(self.frames(kernel, "i", "k.w:4"), 3 * list(x))
        self.assertEqual(self.frames(kernel, "i", "k.w:5"), 3 * list(x))

    def test_a_nest_that_would_be_reordered_keeps_its_order(self):
        kernel = """xp out[r=12][c=30];
        xp last = -1;
        j in [0, 30) i in [1, 12) {
            out[i][j] = out[i - 1][j] + j;
            last = out[i][j];
        }
        out[0][0] = 1;"""
        self.assertEqual(self.frames(kernel, "i", "k.w:4"), 30 * list(range(1, 12)))
        self.assertEqual(self.frames(kernel, "last", "k.w:7"), [11 * 29])
        self.assertEqual(np.count_nonzero(self.frames(kernel, "out", "k.w:4"), axis=(1, 2))[11:16].tolist(),
                         [0, 1, 2, 3, 4])

    def test_functions_inlined_or_not_and_their_parameters(self):
        self.write({"sums.w": """function total(xp row[], xp bias) -> xp {
            xp sum = bias;
            i in [0, 3) sum += row[i];
            return sum;
        }"""})
        kernel = """import sums;
        xp out[n=3], m[r=2][c=3] = {{1, 2, 3}, {4, 5, 6}};
        k in [0, 2) out[k] = total(m[k], 10);
        out[2] = total(m[0], 0);"""
        for flags in ((), ("--toolflag", "opt=0")):
            self.assertEqual(self.frames(kernel, "sum", "sums.w:4", *flags), [16, 25, 6])
            self.assertEqual(self.frames(kernel, "bias", "sums.w:1", *flags), [10, 10, 0])
            self.assertEqual(self.frames(kernel, "row", "./sums.w:2", *flags), [[1, 2, 3], [4, 5, 6], [1, 2, 3]])
            self.assertEqual(self.frames(kernel, "out", "sums.w:4", *flags), [[0, 0, 0], [16, 0, 0], [16, 25, 0]])

    def test_threads_of_a_parallel(self):
        kernel = """xp out[n=4], store[4], other[n=4];
        xp fifo pipe = {.mem = store};
        parallel {
            i in [0, 4) pipe[] <- i * i;
            i in [0, 4) {
                out[i] <- pipe[];
            }
            other[0] = 7;
        }"""
        for flags in ((), ("--check",)):
            self.assertEqual(self.frames(kernel, "i", "k.w:4", *flags), [0, 1, 2, 3])
            self.assertEqual(self.frames(kernel, "out", "k.w:6", *flags)[-1], [0, 1, 4, 0])
            self.assertEqual(len(self.frames(kernel, "out", "k.w:8", *flags)), 1)

    def test_the_innermost_name_wins_and_a_branch_counts_when_taken(self):
        kernel = """xp out[n=2];
        i in [0, 6) {
            if (i % 3 == 0) {
                sp out = (sp)i + 0.5;
                out = out * 2.0;
            } else {
                out[0] += i;
            }
        }"""
        self.assertEqual(self.frames(kernel, "out", "k.w:5"), [0.5, 3.5])
        self.assertEqual(self.frames(kernel, "i", "k.w:6"), [1, 2, 4, 5])

    def test_a_while_is_reached_at_each_test(self):
        kernel = COLLATZ.replace("steps", "out")
        self.assertEqual(self.frames(kernel, "v", "k.w:3"), [6, 3, 10, 5, 16, 8, 4, 2, 1])

    def test_a_line_that_is_ruled_out_gives_no_frames(self):
        self.write({"k.w": "xp param N;\nxp v[n=2];\nif (N > 1) {\n    xp w = 3;\n    v[0] = w;\n}\n"})
        self.command(*RUN, "k.w", "--set", "N=0", "--record", "v=v.npy", "--record", "w=w.npy", "--at", "k.w:5",
                     says="no PE reached k.w:5")
        self.assertEqual((np.load("v.npy").shape, np.load("w.npy").shape), ((0, 2), (0,)))

    def test_a_kernel_that_fills_its_memory(self):
        self.assertEqual(np.sum(self.frames("xp out[n=24572];\nout[9] = 1;\n", "out", "k.w:2"), axis=1).tolist(), [0])

    def test_yeti(self):
        self.write({"k.yeti": "xp v[n=1];\ntop: add16 R0 = R0, 2;\nst16 [v] = R0;\nlt16 P0 = R0, 6; P0? jnc top;\n"})
        self.command(*RUN, "k.yeti", "--record", "v=v.txt", "--record", "R0=r.npy", "--at", "k.yeti:3")
        self.assertEqual((Path("v.txt").read_text(), np.load("r.npy").tolist()), ("0\n2\n4\n", [2, 4, 6]))

    def test_mistakes_are_named(self):
        self.write({"k.w": COLLATZ})
        for words, status, says in (
                ("--show w --at k.w:5", 1, "no variable of that name"), ("--show v --at k.w:2", 1, "declared here"),
                ("--show v --at k.w:6", 1, "no statement starts"), ("--show v --at kk.w:5", 1, "did you mean 'k.w'"),
                ("--show w --every 5", 1, "no symbol 'w'"), ("--show pe.v --at k.w:5", 1, "no region 'pe'"),
                ("--show v", 2, "say when"), ("--at k.w:5", 2, "needs a 'record'"), ("--show v --at 5", 2, "FILE:LINE"),
                ("--record v --at k.w:5", 2, "NAME=FILE"), ("--show v --every 0", 2, "from 1"),
                ("--show v --at k.w:5 --every 5", 2, "of its own"), ("--record-stride 2", 2, "needs 'record'"),
                ("--show v --every 5 --record-area 3,3,1,1", 1, "no PE has v"),
                ("--record v=f.npz --every 5", 1, "not supported"), ("--record v=k.w --every 5", 1, "source"),
                ("--record v=f.npy --out steps=f.npy --every 5", 1, "two outputs")):
            self.command(*RUN, "k.w", *words.split(), status=status, says=says)
        self.assert_files("k.w")


class OnAMesh(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"k.w": UNEVEN, "bench.paint": GRID})

    def record(self, *more, name="pe.u", width=4, height=3, **checks):
        self.command(*RUN, "bench.paint", "--set", f"W={width}", "--set", f"H={height}", "--record", f"{name}=f.npy",
                     "--at", "k.w:6", *more, **checks)
        return np.load("f.npy")

    def test_pes_that_come_less_often_or_never(self):
        assert_array_equal(self.record(says="PE (0, 0) reached k.w:6 for only 0"), uneven_frames(4, 3), strict=True)
        for name in ("level", "pe.level"):
            assert_array_equal(self.record(name=name), uneven_frames(4, 3)[..., 0, 0])
        self.assertEqual(self.record(name="step")[:, 1, 1].tolist(), [0, 1, 0, 0, 0])

    def test_gangs_and_threads(self):
        assert_array_equal(self.record("--threads", "2", width=24, height=24), uneven_frames(24, 24))

    def test_area_stride_and_field(self):
        whole = uneven_frames(4, 3)
        assert_array_equal(self.record("--record-area", "2,1,9,2", "--record-stride", "2"), whole[::2, 1:, 2:])
        assert_array_equal(self.record("--field"), whole.swapaxes(2, 3).reshape(5, 6, 12))

    def test_several_kernels_and_gaps_between_them(self):
        self.write({"a.w": "xp param N;\ni in [0, N) {\n    xp v = i + N;\n    v = 0;\n}\n", "b.w": "xp idle[n=1];\n",
                    "bench.paint": """vstack(hstack(code(tile() 'a [N:1]) code(tile() 'b))
                                             hstack(name(code(tile() 'a [N:2]) 'two) code(tile() 'a [N:3])))"""})
        self.command(*RUN, "bench.paint", "--record", "v=v.npy", "--record", "two.v=two.npy", "--at", "a.w:4")
        self.assertEqual(sorted(np.load("v.npy").reshape(3, 4).T.tolist()), [[0, 0, 0], [1, 0, 0], [2, 3, 0], [3, 4, 5]])
        self.assertEqual(np.load("two.npy").tolist(), [2, 3])

    def test_an_image_must_have_been_painted_for_it(self):
        paint = ("paint", "source=bench.paint", "set=W=4", "set=H=3", "image=image")
        simulate = ("simfabric", "elf=image", "record=pe.u=f.npy", "at=k.w:6")
        self.command(*paint)
        self.command(*simulate, status=1, says="'toolflag w record=pe.u@k.w:6'")
        self.command(*paint, "toolflag", "w", "record=pe.u@k.w:6")
        self.command(*simulate)
        assert_array_equal(np.load("f.npy"), uneven_frames(4, 3))

    def test_a_run_that_is_stopped_and_run_on_gives_the_same_frames(self):
        terms = ("--record", "pe.u=f.npy", "--at", "k.w:6", "--record", "pe.u=g.npy", "--every", "25", "--core", "core")
        start = (*RUN, "bench.paint", "--set", "W=4", "--set", "H=3", *terms)
        self.command(*start)
        whole = Path("f.npy").read_bytes(), Path("g.npy").read_bytes()
        self.command(*start, "--cycles", "75", status=4)
        self.command(*RUN, "core", *terms, "--in", "nothing=1", status=1)
        self.command(*RUN, "core", "--record", "pe.u=g.npy", "--every", "26", status=1, says="on other terms")
        Path("g.npy").rename("kept.npy")
        self.write({"g.npy": whole[1][:200]})
        self.command(*RUN, "core", "--record", "pe.u=g.npy", "--every", "25", status=1, says="no longer holds")
        Path("kept.npy").rename("g.npy")
        self.command(*RUN, "core", *terms, "--cycles", "40", status=4)
        given = ~np.isnan(np.load("f.npy"))
        self.command(*RUN, "core", "--record", "pe.u=rest.npy", "--at", "k.w:6")
        self.command(*RUN, "core", *terms)
        self.assertEqual((Path("f.npy").read_bytes(), Path("g.npy").read_bytes()), whole)
        rest = uneven_frames(4, 3)
        rest[:len(given)][given] = np.nan
        assert_array_equal(np.load("rest.npy"), rest)

    def test_the_debugger_sees_each_arrival_once(self):
        self.command("tungsten", "debug", "bench.paint", "--set", "W=4", "--set", "H=3", "--record", "pe.u=f.npy",
                     "--at", "k.w:6", input="break k.w:4\nrun\ncontinue 7\nstep\ndelete\ncontinue\n")
        assert_array_equal(np.load("f.npy"), uneven_frames(4, 3))

    def test_a_run_that_goes_back_gives_no_frame_twice(self):
        """The debugger runs past a distant breakpoint, and then again from its checkpoint."""
        self.write({"k.w": "xp v[n=1];\ni in [0, 3000) {\n    v[0] = i;\n}\nv[0] = 0;\n"})
        self.command("tungsten", "debug", "k.w", "--record", "i=f.npy", "--at", "k.w:3",
                     input="break k.w:5\nrun\ncontinue\n", says="Breakpoint 1, PE")
        self.assertEqual(np.load("f.npy").tolist(), list(range(3000)))


class Files(CommandTest):
    WIDE = "u32 v[n=10000];\nt in [0, 5000) {\n    v[t] = 1:u32;\n}\n"

    def test_frames_need_no_memory(self):
        self.write({"k.w": self.WIDE})
        run = subprocess.Popen([*RUN, "k.w", "--record", "v=f.npy", "--at", "k.w:3", "--print", "v"],
                               stdout=subprocess.DEVNULL, **caps())
        _, status, usage = os.wait4(run.pid, 0)
        run.returncode = status
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss * 1024, os.path.getsize("f.npy") * 3 // 4)
        self.assertEqual(np.load("f.npy", mmap_mode="r")[::999].sum(axis=1).tolist(), list(range(0, 5000, 999)))

    def test_a_full_disk_loses_only_the_frames(self):
        self.write({"k.w": self.WIDE, "f.npy": "the last run's"})
        self.command(*RUN, "k.w", "--record", "v=f.npy", "--at", "k.w:3", "--out", "v=v.npy", status=1,
                     says="cannot write f.npy", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2))
        self.assertEqual(np.load("v.npy").sum(), 5000)
        self.assert_files("k.w", "f.npy", "v.npy")

    def test_raw_files_and_pipes(self):
        self.write({"k.w": COLLATZ})
        piped = subprocess.check_output([*RUN, "k.w", "--record", "v=/dev/stdout", "--record", "v=v.bin", "--at", "k.w:5",
                                         "--out", "steps=/dev/null"], env=self.env)
        self.assertEqual(np.frombuffer(piped, "i2").tolist(), [3, 10, 5, 16, 8, 4, 2, 1])
        self.assertEqual(Path("v.bin").read_bytes(), piped)

    def test_frames_before_a_fault_are_kept(self):
        self.write({"k.w": "xp v[n=1];\ni in [0, 9) {\n    v[0] = 6 / (2 - i);\n}\n"})
        self.command(*RUN, "k.w", "--record", "v=f.npy", "--at", "k.w:3", status=5)
        self.assertEqual(np.load("f.npy").tolist(), [[0], [3], [6]])

    def test_a_run_without_end_prints_as_it_goes_and_stops_with_its_reader(self):
        self.write({"k.w": LONG})
        done = self.command("sh", "-c", "tungsten run k.w --show v --every 1000 | head -2", **caps())
        self.assertRegex(done.stdout, r"^cycle 0, PE \(0, 0\): v = 0\ncycle 1000, PE \(0, 0\): v = \d+\n$")


if __name__ == "__main__":
    unittest.main()
