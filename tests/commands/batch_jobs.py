"""What batch systems and parallel launchers do to a run. All MPI traffic stays on this machine."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from launching import HAS_MPI, LaunchTest
from support import LONG, RELAY, RELAY_LAYOUT, CommandTest

SIMULATE = ("simfabric", "elf=image", "core=core")


def wait_until_caught(child, number):
    while child.poll() is None:
        caught = Path(f"/proc/{child.pid}/status").read_text().split("SigCgt:")[1].split()[0]
        if int(caught, 16) >> (number - 1) & 1:
            return
        time.sleep(0.005)


class Signals(CommandTest):
    def start(self, *words):
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.PIPE, text=True,
                                 preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
        self.addCleanup(child.kill)
        wait_until_caught(child, signal.SIGALRM)
        return child

    def test_each_stops_the_run_and_leaves_a_core(self):
        self.paint_alone(LONG)
        for name in ("INT", "TERM", "HUP", "XCPU", "USR1", "USR2", "ALRM"):
            for words in (SIMULATE, ("tungsten", "run", "image", "--core", "core")):
                child = self.start(*words)
                for _ in range(2):
                    child.send_signal(getattr(signal, "SIG" + name))
                self.assertIn("Interrupted", child.communicate()[1])
                self.assertEqual(child.returncode, 130, name)
                self.command("simfabric", "elf=core", "cycles=10", status=4)
                os.remove("core")

    def test_nohup_is_respected(self):
        self.paint_alone(LONG)
        child = self.start("nohup", *SIMULATE)
        ignored = Path(f"/proc/{child.pid}/status").read_text().split("SigIgn:")[1].split()[0]
        child.terminate()
        child.communicate()
        self.assertTrue(int(ignored, 16) >> (signal.SIGHUP - 1) & 1)


class Launchers(LaunchTest):
    def test_copies_that_cannot_join_say_so(self):
        self.paint_mesh()
        for variables in ({"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "0"},
                          {"PMIX_RANK": "1"},
                          {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"}, {"SLURM_PROCID": "3"},
                          {"PALS_RANKID": "1"}, {"PMI_SIZE": "2"}):
            env = dict(self.env, **variables)
            self.command(*SIMULATE, env=env, status=1, says=("MPI", "'alone'"))
            self.command(*SIMULATE, "alone", env=env)
            self.command("tungsten", "run", "image", env=env, says="several copies")
            self.assertEqual(self.command("tungsten", "run", "image", "--alone", env=env).stderr,
                             "")

    def test_a_batch_script_or_a_launch_of_one_is_one_copy(self):
        self.paint_mesh()
        self.command(*SIMULATE, env=dict(self.env, SLURM_NTASKS="4", SLURM_PROCID="0"))
        self.command(*SIMULATE, env=dict(self.env, SLURM_STEP_NUM_TASKS="4", PMI_SIZE="1"))

    @unittest.skipUnless(HAS_MPI, "no MPI")
    def test_ranks_must_have_been_given_the_same(self):
        self.paint({"relay.w": RELAY + "xp v[n=1];\n", "bench.paint": RELAY_LAYOUT, "0.txt": "0",
                    "1.txt": "1", "0.bin": bytes(4), "1.bin": b"\1\0\0\0"})
        for rank in (0, 1):
            self.command("miset", "image=image", f"out={rank}", "map=map", "symbol=v",
                         f"data={rank}.txt")
        for term, status, cause in (("elf=$rank", 1, "different images"),
                                    ("cycles=1$rank", 1, "different terms"),
                                    ("collect=0,0,R,$rank:out", 1, "different terms"),
                                    ("feed=0,0,L,0:$rank.bin", 1, "different wavelets"),
                                    ("cycles=$((1 - rank))", 2, "cycles=0")):
            self.command(*self.on_two_ranks(f"exec {' '.join(SIMULATE)} {term}"), status=status,
                         says=cause, timeout=300)
            self.assertFalse(Path("core").exists())


if __name__ == "__main__":
    unittest.main()
