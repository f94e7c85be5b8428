"""A mesh that outgrows the memory that it may have ends in an error, and never aborts its host."""

import contextlib
import os
import resource
import sys
import unittest
from pathlib import Path

import numpy as np
from support import KERNEL, LAYOUT, RELAY_LAYOUT, CommandTest, load_module

scheelite = load_module()

# Messages need a router, and a PE that is stepped alone, for each tile. None exists at the start.
POST = """import message;
sp mine[2], got[n=2];
mine[0] = mesh_x();
parallel {
    message_send(mesh_x() ^ 1, mesh_y() ^ 1, 2, mine);
    message_receive(2, got);
}
"""
FILES = {
    "k.w": KERNEL, "bench.paint": LAYOUT,
    "post.w": POST, "post.paint": "include \"library.paint\"\nname(message_code(0 0 W H 'post []) 'pe)",
    "relay.w": "sp socket rx, tx;\nsp v = rx[];\nk in [0, ∞) tx[] <- v;\n", "relay.paint": RELAY_LAYOUT,
}
# In megabytes. For a finer search, give their step as ROOM_STEP.
STEP = int(os.environ.get("ROOM_STEP", 20))
ROOMS = range(8, 2000, STEP)


@contextlib.contextmanager
def room(megabytes):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


class OutOfMemory(CommandTest):
    def setUp(self):
        super().setUp()
        self.write(FILES)

    def squeeze(self, work, prepare=lambda: None):
        """Gives the work more room until it is done. Returns its result; each failure must be clear."""
        for megabytes in ROOMS:
            prepared = prepare()
            try:
                with room(megabytes):
                    result = work(prepared)
            except scheelite.Error as error:
                self.assertRegex(str(error), "out of memory|PEs need .* of memory|Cannot allocate memory")
            else:
                self.assertGreater(megabytes, ROOMS[0], "memory never ran out")
                return result
        self.fail("no room was enough")

    def test_loading(self):
        session = self.squeeze(lambda _: scheelite.Session("bench.paint", W=300, H=300, N=64, threads=2))
        self.assertTrue(session.run().finished)

    def test_a_run_that_grows_unloads_its_program(self):
        for threads in (1, 2):
            sessions = []

            def prepare():
                for failed in sessions:
                    with self.assertRaisesRegex(scheelite.Error, "no program is loaded"):
                        failed.run()
                    failed.close()
                sessions[:] = [scheelite.Session("post.paint", W=96, H=96, threads=threads)]
                return sessions[0]

            self.assertTrue(self.squeeze(lambda session: session.run(), prepare).finished)
            np.testing.assert_array_equal(sessions[0]["pe.got"][5, :, 0], np.arange(96) ^ 1)

    def test_checked_recorded_and_reported_runs(self):
        def watch(session):
            frames = session.record("pe.v", every=100)
            session.run(report="run.html")
            return frames

        frames = self.squeeze(watch, lambda: scheelite.Session("bench.paint", W=150, H=150, N=16, check=True))
        self.assertEqual(frames.shape[1:], (150, 150, 16))
        self.assert_files(*FILES, "run.html")

    def test_writing_and_saving_lose_nothing(self):
        values = np.random.default_rng(1).random((32 * 64, 4000), np.float32).reshape(32, -1)
        with scheelite.Session("bench.paint", W=64, H=32, N=4000) as session:
            self.squeeze(lambda _: session.__setitem__("pe.v", values))
            session.run()
            self.squeeze(lambda _: session.save("core"), lambda: self.assert_files(*FILES))
        with self.squeeze(lambda _: scheelite.Session("core")) as session:
            np.testing.assert_array_equal(session.field("pe.v"), values + 1)

    def test_a_stream_without_end(self):
        with self.assertWarns(UserWarning):
            session = scheelite.Session("relay.paint")
        session.stream(0, 0, "L", 0).write([1])
        session.stream(0, 0, "R", 1)
        with room(250), self.assertRaisesRegex(scheelite.Error, "out of memory"):
            session.run()

    def test_commands_end_with_status_1(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))

        self.command("paint", "source=post.paint", "set=W=300", "set=H=300", "image=image")
        self.command("simfabric", "elf=image", "core=core", status=1, says="error: out of memory", preexec_fn=limit)
        self.command("tungsten", "run", "image", "--record", "pe.got=got.npy", "--every", "50", status=1,
                     says="error: out of memory", preexec_fn=limit)
        self.assert_files(*FILES, "image")


if __name__ == "__main__":
    if "-fsanitize=" in os.environ.get("CFLAGS", ""):
        print("skipped: the sanitizers reserve terabytes of address space")
        sys.exit(77)
    unittest.main()
