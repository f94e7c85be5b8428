"""simfabric under mpirun gives what one process does. All traffic stays on this machine."""

import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np

sys.path.insert(0, os.path.join(os.environ["SOURCE_ROOT"], "tests", "commands"))
from launching import HAS_MPI, LaunchTest  # noqa: E402
from support import BIN, LONG  # noqa: E402

SKIPPED = 77

# Each PE adds its own number to a stream that runs down its column.
ADDER = """xp param N;
u32 socket rx, tx;
u16 row[1] address(0x7c45);
u32 sum[n=1];
i in [0, N) { u32 v = rx[] + (u32)row[0]; sum[0] += v; tx[] <- v; }
"""
COLUMNS = """let down = color(0)  let link = color(1)
let pes = rect(0 0 3 9)
pes : paint(link [CXU])  pes : paint(down [DXC])  pes : colorpair(down link)
name(code(pes 'adder [N:N rx:down tx:down]) 'pe)
"""
FEEDS = [f"feed={x},0,D,1:in.bin" for x in range(3)]

# Every PE writes to the one across the mesh, so that messages contend at each border.
LETTERS = """u32 socket mail;
u16 row[1] address(0x7c45), column[1] address(0x7c46), clock[1] address(0x7b30), control[1] address(0x7b34);
u16 took[n=1];
u32 sum[n=1];
control[0] <- 4;
parallel {
    k in [0, 20) {
        mail[] <- (u32)(2 - column[0]) << 20 | (u32)(8 - row[0]) << 8 | 3;
        i in [0, 3) mail[] <- (u32)(i + k);
    }
    i in [0, 80) sum[0] += mail[];
}
took[0] <- clock[0];
"""
POST = "let post = bank(0)\nname(mp(code(rect(0 0 3 9) 'letters [mail:color(post)]) post) 'pe)"


class Ranks(LaunchTest):
    def simulate(self, ranks, *terms, status=0, image="image"):
        done = self.command(*self.launcher(ranks), "simfabric", f"elf={image}", "core=core",
                            "collect=1,8,U,1:out.bin", *terms, status=status)
        return done.stdout + done.stderr, Path("core").read_bytes(), Path("out.bin").read_bytes()

    def columns(self, count, fed):
        self.paint({"adder.w": ADDER, "bench.paint": COLUMNS}, f"N={count}")
        np.arange(fed, dtype="<u4").tofile("in.bin")

    def test_two_and_four_ranks_give_the_same_log_core_and_stream(self):
        self.columns(100, 100)
        alone = self.simulate(1, *FEEDS)
        self.assertEqual(np.frombuffer(alone[2], "<u4").tolist(), list(range(36, 136)))
        for ranks in (2, 4):
            self.assertEqual(self.simulate(ranks, *FEEDS), alone)

    def test_ranks_keep_the_time_of_the_reference(self):
        self.paint({"letters.w": LETTERS, "bench.paint": POST})
        printed = self.command(BIN.parent / "tests" / "machine" / "compare", "image", "print=took").stdout
        wanted = re.findall(r"^took .*: (\d+)$", printed, re.M)
        self.assertGreater(len(set(wanted)), 1)
        self.simulate(3)
        got = self.command("miget", "image=core", "map=map", "symbol=pe.took", "order=y x n", "values").stdout
        self.assertEqual(got.split(), wanted)

    def test_a_core_from_one_number_of_ranks_runs_on_under_another(self):
        self.columns(100, 100)
        whole = self.simulate(1, *FEEDS)
        self.simulate(4, "cycles=200", *FEEDS, status=4)
        os.rename("core", "half")
        second = self.simulate(2, image="half")
        self.assertEqual(second[1:], whole[1:])

    def test_recordings_are_gathered_also_when_a_run_is_stopped_and_run_on(self):
        self.columns(100, 100)
        self.command("paint", "source=bench.paint", "set=N=100", "image=image", "toolflag", "w", "record=pe.sum@adder.w:5 record=i@adder.w:5")
        terms = (*FEEDS, "record=i=i.npy", "show=pe.sum", "at=adder.w:5", "record=pe.sum=sums.npy", "every=30")

        def results(*run, **how):
            lines = [line for line in self.simulate(*run, **how)[0].splitlines() if line.startswith("cycle ")]
            return lines, Path("i.npy").read_bytes(), Path("sums.npy").read_bytes()

        alone = results(1, *terms)
        self.assertEqual((len(alone[0]), np.load("i.npy")[:, 8, 2].tolist()), (27, list(range(100))))
        self.assertEqual(results(3, *terms), alone)
        self.simulate(2, "cycles=200", *terms, status=4)
        os.rename("core", "half")
        self.assertEqual(results(3, *terms, image="half")[1:], alone[1:])

    def test_a_deadlock_is_told_once_and_folded_across_ranks(self):
        self.columns(100, 60)
        log = self.simulate(4, *FEEDS, status=3)[0]
        self.assertEqual(log.count("Deadlock"), 1)
        self.assertIn("(0-2, 0-8): adder.w:5: waits to receive on rx", log)

    def test_bad_input_is_refused_once(self):
        self.write({"image": "not an image", "core": "stale"})
        done = self.command(*self.launcher(2), "simfabric", "elf=image", "core=core", status=1)
        self.assertEqual(done.stderr.count("error:"), 1)
        self.assert_files("image")

    def test_a_dead_rank_fails_the_run_and_leaves_no_core(self):
        self.paint({"k.w": LONG, "bench.paint": "code(rect(0 0 1 4) 'k)"})
        # Rank 1 reads the image from a pipe, which shows when it has joined the others.
        os.link("image", "image.0")
        os.mkfifo("image.1")
        script = "echo $$ > pid.$rank; exec simfabric elf=image.$rank core=core"
        with subprocess.Popen(self.on_two_ranks(script), env=self.env, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as job:
            self.command("cp", "image", "image.1", timeout=300)
            os.kill(int(Path("pid.1").read_text()), signal.SIGKILL)
            self.assertRegex(job.communicate()[0], "BAD TERMINATION|exited on\\s+signal 9")
        self.assertNotEqual(job.returncode, 0)
        self.assertEqual(list(Path().glob("core*")), [])


if __name__ == "__main__":
    if not HAS_MPI:
        sys.exit(SKIPPED)
    unittest.main()
