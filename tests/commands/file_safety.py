"""No input costs the user a file, or lets an old result pass for a new one."""

import json
import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
from support import LONG, CommandTest, caps

# Each reads `image` and writes `out`.
WRITERS = (
    ("miset", "image=image", "out=out", "map=map", "symbol=pe.v", "data=in.bin"),
    ("miget", "image=image", "map=map", "symbol=pe.v", "data=out"),
    ("milink", "image=image", "out=out"),
    ("mielf", "image=image", "elf=out"),
    ("elfmi", "elf=image", "image=out"),
    ("simfabric", "elf=image", "core=out"),
    ("tungsten", "run", "image", "--out", "pe.v=out"),
)


def fill_the_disk(room=1000):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


class FileSafety(CommandTest):
    def setUp(self):
        super().setUp()
        self.paint_mesh(length=500)
        self.write({"in.bin": np.random.default_rng(1).random(3000, np.float32).tobytes()})
        self.command(*WRITERS[0], "out=image")
        self.whole = Path("image").read_bytes()

    def test_damage_is_refused_by_name_and_leaves_no_stale_output(self):
        in_a_row = bytearray(self.whole)
        in_a_row[-100] ^= 4
        for damaged in (b"", b"text", self.whole[:-1], self.whole + b"\0", in_a_row):
            for words in WRITERS:
                self.write({"image": damaged, "out": "the last run's"})
                self.command(*words, status=1, says="error: image")
                self.assertFalse(Path("out").exists(), words)

    def test_an_output_that_is_also_an_input_is_kept(self):
        self.write({"image": self.whole[:-1]})
        os.link("image", "out")
        for words in WRITERS:
            self.command(*words, status=1)
            self.assertEqual(Path("out").read_bytes(), self.whole[:-1])

    def test_an_output_never_replaces_another_kind_of_file(self):
        run = ("tungsten", "run", "bench.paint", "--in", "pe.v=in.bin")
        before = {path: path.read_bytes() for path in Path().iterdir()}
        for words in ((*WRITERS[0], "out=map"), (*WRITERS[0], "out=./in.bin"),
                      (*WRITERS[1], "data=image"), (*WRITERS[1], "data=map"),
                      (*WRITERS[2], "map=map", "out=map"), (*WRITERS[5], "report=image"),
                      (*WRITERS[5], "trace=./out"), (*WRITERS[6], "--out", "pe.v=out"),
                      (*WRITERS[6], "--out", "pe.v=image"), (*run, "--core", "in.bin"),
                      (*run, "--report", "bench.paint"), (*run, "--out", "pe.v=k.w")):
            self.command(*words, status=1, says="output")
            self.assertEqual({path: path.read_bytes() for path in Path().iterdir()}, before, words)

    def test_data_and_images_may_be_updated_in_place(self):
        values = np.fromfile("in.bin", np.float32)
        self.command("tungsten", "run", "image", "--in", "pe.v=in.bin", "--out", "pe.v=in.bin",
                     "--core", "image", "--trace", "/dev/null", "--report", "/dev/null")
        np.testing.assert_array_equal(np.fromfile("in.bin", np.float32), values + 1)
        self.assertNotEqual(Path("image").read_bytes(), self.whole)

    def test_an_unwritable_output_is_refused_before_the_run(self):
        self.write({"long.w": LONG, "folder/file": ""})
        for option in ("--core=absent/out", "--out=v=folder", "--report=map/out"):
            self.command("tungsten", "run", "long.w", option, status=1, says="cannot write", **caps())

    def test_a_full_disk_leaves_no_earlier_runs_statistics(self):
        self.command("simfabric", "elf=image")
        self.command("simfabric", "elf=image", says="cannot write sim_stats.json",
                     preexec_fn=lambda: fill_the_disk(room=300))
        self.assertFalse(Path("sim_stats.json").exists())

    def test_results_that_are_lost_fail_the_debugger(self):
        self.command("tungsten", "debug", *WRITERS[6][2:], input="run", status=1,
                     says="cannot write out", preexec_fn=fill_the_disk)

    def test_results_of_a_bad_or_unfinished_run_fail_the_debugger(self):
        words = ("tungsten", "debug", *WRITERS[6][2:])
        self.command(*words, input="run")
        self.command(*words, "--cycles", "5", input="run", status=4)
        self.command(*words, input="start", status=130)

    def test_a_closed_pipe_costs_no_file(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        words = ("tungsten", "run", "image", "--print", "pe.v", "--core", "out", "--report", "page")
        done = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))
        self.assertTrue(Path("out").exists() and Path("page").exists())

    def test_names_may_hold_anything(self):
        for name in ("a 'b' \"c\"", "$(d) `e`;*", "-f=g,h:i", "été"):
            self.write({f"{name}/{name}.w": "xp v[n=1];\nv[0] = 7;\n", name + ".in": b"\0\0"})
            self.command("tungsten", "run", f"./{name}/{name}.w", "--in", f"v={name}.in", "--core",
                         name + ".core", "--trace", name + ".json", "--report", name + ".html")
            self.assertTrue(json.loads(Path(name + ".json").read_text())["traceEvents"])
            self.command("mielf", f"image={name}.core", f"elf={name}.elf")
            self.command("simfabric", f"elf={name}.elf", f"core={name}.elf")
            self.command("tungsten", "run", f"./{name}.elf", "--out", f"v={name}.npy")
            self.assertEqual(np.load(name + ".npy").tolist(), [7])

    def test_a_failed_write_leaves_the_old_file_and_no_other(self):
        self.command(*WRITERS[5])
        self.write({"out": "the last run's"})
        before = os.listdir()
        for words in WRITERS:
            self.command(*words, status=1, says="cannot write out", preexec_fn=fill_the_disk)
            self.assertEqual(Path("out").read_text(), "the last run's")
            self.assert_files(*before)

    def test_a_file_is_replaced_and_never_rewritten(self):
        """So a kill at any moment leaves the old one or the new."""
        for words in WRITERS:
            self.write({"out": "the last run's"})
            with open("out") as old:
                self.command(*words)
                self.assertEqual(old.read(), "the last run's")

    def test_links_and_modes_are_kept(self):
        self.write({"real": "old"})
        os.chmod("real", 0o600)
        os.symlink("real", "out")
        self.command(*WRITERS[2])
        self.assertTrue(Path("out").is_symlink())
        self.assertEqual(Path("real").read_bytes(), self.whole)
        self.assertEqual(os.stat("real").st_mode & 0o777, 0o600)

    def test_standard_output_may_be_appended_to_a_file(self):
        self.write({"out": "kept "})
        self.command("sh", "-c", '"$@" data=/dev/stdout >>out', "-", *WRITERS[1])
        self.assertEqual(Path("out").read_bytes(), b"kept " + Path("in.bin").read_bytes())

    def test_a_pipe_is_written_and_never_removed(self):
        os.mkfifo("out")
        reader = os.open("out", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.command(*WRITERS[1])
        self.assertEqual(os.read(reader, 1 << 16), Path("in.bin").read_bytes())
        self.command(*WRITERS[1], "symbol=absent", status=1)
        self.assertTrue(Path("out").is_fifo())


if __name__ == "__main__":
    unittest.main()
