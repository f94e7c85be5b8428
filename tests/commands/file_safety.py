"""No input costs the user a file, or lets an old result pass for a new one."""

import os
import resource
import signal
import unittest
from pathlib import Path

import numpy as np
from support import CommandTest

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


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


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
