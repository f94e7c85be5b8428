"""Recordings, profiles, fields, structs and sweeps, from Python."""

import contextlib
import ctypes
import io
import json
import os
import unittest
from ctypes import c_bool, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from support import CALLS, KERNEL, LAYOUT, LONG, RELAY, RELAY_LAYOUT, STUCK, STUCK_LAYOUT, CommandTest, load_module

scheelite = load_module()

# Halos arrive in the array that is recorded, while other PEs compute.
HEAT = {"heat.w": """import mesh;
xp param N, STEPS;
sp u[r=N + 2][c=N + 2], next[r=N][c=N];
xp done = 0;
step in [0, STEPS) {
    halo_exchange(N, N, u);
    i in [0, N) j in [0, N) next[i][j] <- 0.25 * (u[i][j + 1] + u[i + 2][j + 1] + u[i + 1][j] + u[i + 1][j + 2]);
    i in [0, N) j in [0, N) u[i + 1][j + 1] <- next[i][j];
    done = done + 1;
}
""", "heat.paint": """include "mesh.paint"
let [east west south north all] = color()
let pes = code(rect(0 0 W H) 'heat [MESH_WIDTH:W MESH_HEIGHT:H N:N STEPS:STEPS
      mesh_east:east mesh_west:west mesh_south:south mesh_north:north mesh_all:all])
union(name(pes 'pe) mesh_routes(W H east west south north all))
"""}
TILES = {"k.w": "xp param R, C;\nxp v[r=R][c=C], line[n=3];\n", "m.paint": "name(code(rect(0 0 W H) 'k [R:R C:C]) 'pe)"}


class WithSessions(CommandTest):
    def session(self, files, **params):
        """Builds the last of the files."""
        self.write(files)
        session = scheelite.Session(list(files)[-1], **params)
        self.addCleanup(session.close)
        return session

    def heat(self, **params):
        session = self.session(HEAT, **{"W": 4, "H": 3, "N": 3, "STEPS": 5, **params})
        session["pe.u"] = np.random.default_rng(1).random(session.symbols["pe.u"].shape)
        return session


class Recordings(WithSessions):
    def test_c_reads_the_same_frames(self):
        session = self.heat()
        recording = session.record("pe.u", every=100)
        session.run()
        read_frames = scheelite._library.library.scheelite_read_frames
        read_frames.restype, read_frames.argtypes = c_bool, (c_void_p, c_int, c_uint64, c_void_p, c_size_t)

        def read(first, size):
            frames = np.empty_like(recording[1:3])
            session._handle.call(read_frames, recording._number, first, frames.ctypes.data, size)
            return frames

        each = recording[0].nbytes
        assert_array_equal(read(1, 2 * each), recording[1:3])
        for first, size in ((0, each - 2), (len(recording) - 1, 2 * each), (len(recording) + 1, 0)):
            self.assertRaisesRegex(scheelite.Error, "cannot read", read, first, size)

    def test_a_frame_of_a_period_is_what_a_stopped_run_holds(self):
        for params, every in (({"W": 9, "H": 8}, 23), ({"W": 2, "H": 1, "N": 40}, 397), ({"W": 1, "H": 1, "N": 2}, 5)):
            recorded, stopped = self.heat(**params), self.heat(**params)
            frames = recorded.record("pe.u", every=every)
            outcome = recorded.run()
            for number, frame in enumerate(frames):
                assert_array_equal(frame, stopped["pe.u"], f"frame {number}")
                last = stopped.run(every)
            self.assertEqual(last, outcome)
            self.assertGreater(len(frames), 10)

    def test_a_frame_of_a_line_is_what_a_shorter_run_ends_with(self):
        session = self.heat()
        frames, steps = session.record("pe.u", at="heat.w:6", timed=True), session.record("done", every=50)
        session.run()
        shorter = self.heat(STEPS=3)
        shorter.run()
        assert_array_equal(frames[3], shorter["pe.u"])
        self.assertEqual((frames.shape, frames.counts.tolist()), ((5, 3, 4, 5, 5), [[5] * 4] * 3))
        self.assertTrue((frames.cycles(1) > frames.cycles(0)).all())
        self.assertEqual(sorted(set(steps[:-1, 1, 1]) | {5}), list(range(6)))
        assert_array_equal(frames[::-2, 0], np.asarray(frames)[::-2, 0])

    def test_stopping_profiling_and_recording_late_change_no_frame(self):
        whole, broken = self.heat(), self.heat()
        wanted = whole.record("pe.u", at="heat.w:8"), whole.record("pe.u", every=40)
        whole.run()
        early = broken.record("pe.u", every=40, file="early.npy")
        broken.run(80)
        broken.run(75, profile=True)
        late = broken.record("pe.u", at="heat.w:8")
        broken.run(90, trace="trace.json")
        broken.run()
        broken.close()
        assert_array_equal(late.read(), wanted[0].read())
        assert_array_equal(early.read(), wanted[1].read())
        assert_array_equal(np.load("early.npy"), early.read())

    def test_a_reset_empties_it_and_a_stop_keeps_it(self):
        session = self.session({"k.w": CALLS})
        doubled, points = session.record("doubled", at="k.w:6"), session.record("p", at="k.w:12", stride=2)
        session.run()
        points.stop()
        session.reset()
        self.assertEqual(doubled.read().tolist(), [])
        session.run()
        self.assertEqual((doubled.read().tolist(), points.read()["x"].tolist()), ([2, 4, 6], [[0, 1.5]] * 2))

    def test_show_prints_each_arrival_once(self):
        session = self.session({"k.w": CALLS})
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            session.show("v", at="k.w:13")
            while not session.run(3).finished:
                pass
        self.assertEqual([line.split(": ")[1] for line in printed.getvalue().splitlines()], ["v = 100", "v = 101", "v = 102"])

    def test_the_calls_of_the_library_that_python_does_not_make(self):
        kernel = "sp socket rx, tx;\nsp last[n=1];\nforever {\n  last[0] = rx[];\n  tx[] <- last[0] * 2.0;\n}\n"
        with self.assertWarns(UserWarning):
            session = self.session({"relay.w": kernel, "bench.paint": RELAY_LAYOUT})
        session.record("last", at="relay.w:5")
        answers, given, frames = session.stream(0, 0, "R", 1, "f4"), np.float32([3, 4]), np.empty(2, "f4")
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        with session._handle.held() as address:
            scheelite.library.scheelite_feed(pointer(address), scheelite._library.Port(0, 0, b"L", 0),
                                             pointer(given.ctypes.data), size(2))
        session.run()
        assert_array_equal(answers.read(), [6, 8])
        read = scheelite.library.scheelite_read_frames
        read.restype = ctypes.c_bool
        with session._handle.held() as address:
            fits = [read(pointer(address), 0, ctypes.c_uint64(first), pointer(frames.ctypes.data), size(8)) for first in (0, 1)]
        self.assertEqual((fits, frames.tolist()), ([True, False], [3, 4]))

    def test_a_newcomers_slips_are_explained(self):
        self.write({"k.w": KERNEL, "bench.paint": LAYOUT})
        with scheelite.Session("bench.paint", W=3, H=2, N=4) as session:
            with self.assertRaisesRegex(scheelite.Error, r"broadcast_to\(values, \(2, 3, 4\)\)"):
                session["pe.v"] = [1, 2, 3, 4]
            with self.assertRaisesRegex(TypeError, "name alone"):
                session["pe.v", 0]
        self.command("tungsten", "k.w", status=2, says="'tungsten run k.w'")
        self.command("tungsten", "run", "k.w", "--in", "v", "v.npy", status=2, says="an option takes one word")
        self.command("fcmp", "got.npy", "want.npy", status=2, says="terms are written KEY=VALUE")

    def test_a_refusal_leaves_the_session_as_it_was(self):
        session = self.session({"k.w": KERNEL}, N=2)
        session["v"] = 4
        for name, terms in (("w", {"at": "k.w:3"}), ("v", {}), ("v", {"every": 0}), ("v", {"at": 3}),
                            ("v", {"every": 5, "area": (0, 0, 1)}), ("v", {"every": 5, "file": "nowhere/f.npy"}),
                            ("v", {"at": "k.w:3", "file": "f.npz"})):
            self.assertRaises(scheelite.Error, session.record, name, **terms)
        self.write({"k.w": KERNEL.replace("1.0", "2.0")})
        self.assertRaisesRegex(scheelite.Error, "has changed", session.record, "i", at="k.w:3")
        session.run()
        self.assertEqual(session["v"].tolist(), [5, 5])

    def test_streams_and_a_new_folder_survive_the_second_build(self):
        with self.assertWarns(UserWarning):
            session = self.session({"relay.w": "sp socket rx, tx; xp spare;\nforever { sp v = rx[];\ntx[] <- v * 2.0; }\n",
                                    "bench.paint": RELAY_LAYOUT})
        sink = session.stream(0, 0, "R", 1, "f4")
        session.stream(0, 0, "L", 0, "f4").write([1, 2])
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
        seen = session.record("v", at="relay.w:3")
        session.run()
        self.assertEqual((seen.read().tolist(), sink.read().tolist()), ([1, 2], [2, 4]))
        self.assertRaisesRegex(scheelite.Error, "after a reset", session.record, "spare", every=5)


class Tools(WithSessions):
    def test_profile_report_and_trace(self):
        session = self.heat()
        first = session.run(profile=True, report="run.html", trace="run.json", trace_area=(0, 0, 1, 1))
        lines = first.profile.lines
        self.assertEqual([line.cycles for line in lines], sorted((line.cycles for line in lines), reverse=True))
        self.assertIn("next[i][j] <- 0.25", next(line.source for line in lines if line.place == "heat.w:7"))
        self.assertIn("Cycles of all threads", str(first.profile))
        self.assertIn("<html", Path("run.html").read_text().lower())
        self.assertTrue(json.loads(Path("run.json").read_text()))
        self.assertEqual(self.heat().run(), first)
        self.assertIsNone(session.run().profile)

    def test_a_report_holds_the_recordings(self):
        sizes = []
        for records in (False, True):
            session = self.heat(N=8)
            if records:
                session.record("pe.u", at="heat.w:6")
            session.run(report="run.html")
            sizes.append(os.path.getsize("run.html"))
        self.assertIn("STEPS=5", Path("run.html").read_text())
        self.assertGreater(sizes[1], sizes[0] + 3000)

    def test_each_run_has_its_own_profile(self):
        def computing(outcome):
            return sum(line.computing for line in outcome.profile.lines)

        session = self.session({"k.w": LONG})
        self.assertEqual([computing(session.run(cycles, profile=True)) for cycles in (1000, 300)], [1000, 300])

    def test_a_deadlock_still_gives_its_report(self):
        session = self.session({"stuck.w": STUCK, "bench.paint": STUCK_LAYOUT})
        with self.assertRaises(scheelite.Error) as caught:
            session.run(report="run.html")
        self.assertFalse(caught.exception.outcome.finished)
        self.assertRaisesRegex(scheelite.Error, "cannot write", session.run, report="nowhere/run.html")
        self.assertRaisesRegex(scheelite.Error, "source", session.run, trace="stuck.w")
        self.assert_files("stuck.w", "bench.paint", "run.html")

    def test_remarks_flags_and_debug(self):
        plain, slow, debug = (self.session({"k.w": KERNEL}, N=64, **more) for more in ({}, {"flags": "opt=0"}, {"debug": True}))
        self.assertEqual(plain.remarks, self.command("tungsten", "run", "k.w", "--set", "N=64", "--remarks",
                                                     "--out", "v=v.npy").stdout.splitlines())
        self.assertTrue(plain.remarks and "remark" not in plain.listing and "statement" in debug.listing)
        self.assertGreater(slow.run().cycles, plain.run().cycles)
        self.assertRaisesRegex(scheelite.Error, "no option 'fast'", scheelite.Session, "k.w", N=1, flags=["fast"])

    def test_reset_forgets_inputs_and_keeps_streams(self):
        session = self.session({"k.w": KERNEL}, N=2)
        session["v"] = 5
        first = session.run()
        session.reset()
        self.assertEqual((session.run(), session["v"].tolist()), (first, [1, 1]))
        with self.assertWarns(UserWarning):
            relay = self.session({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT})
        source, sink = relay.stream(0, 0, "L", 0, "f4"), relay.stream(0, 0, "R", 1, "f4")
        source.write([7])
        relay.reset()
        source.write([1])
        relay.run()
        self.assertEqual(sink.read().tolist(), [2])

    def test_a_notebook_gets_text_as_text(self):
        session = self.session({"<b>.w": "xp v[n=1];\nif (v[0] <1) v[0] = 1;\n"})
        shown = session.record("v", every=1), session.run(profile=True), session
        for each in shown:
            self.assertNotRegex(each._repr_html_(), "<b>|<1")
        self.assertIn("v[0] &lt;1", session._repr_html_())
        session.close()
        self.assertIn("closed", repr(session) + session._repr_html_())

    def test_progress(self):
        session = self.session({"k.w": LONG})
        cycles = []
        session.run(progress=lambda cycle: (cycles.append(cycle), cycle and session.interrupt()))
        self.assertTrue(0 < cycles[-1] <= session.run(0).cycles)


class Data(WithSessions):
    def test_fields(self):
        for width, height, rows, columns in ((3, 2, 4, 5), (2, 1, 2, 1), (1, 3, 2, 2), (1, 1, 2, 3)):
            session = self.session(TILES, W=width, H=height, R=rows, C=columns)
            field = np.arange(height * rows * width * columns).reshape(height * rows, -1)
            session["pe.v"] = field
            assert_array_equal(session.field("pe.v"), field)
            assert_array_equal(session["pe.v"].reshape(height, width, rows, columns)[-1, -1], field[-rows:, -columns:])
            self.assertEqual(session.field("pe.line").shape, (height, 3 * width))
        with self.assertRaisesRegex(scheelite.Error, r"as one field \(8, 15\)"):
            self.session(TILES, W=3, H=2, R=4, C=5)["pe.v"] = np.zeros((15, 8))

    def test_tiles_may_differ_if_they_line_up(self):
        row = "name(hstack(code(tile() 'k [R:2 C:3]) code(tile() 'k [R:R C:1])) 'pe)"
        session = self.session({**TILES, "m.paint": row}, R=2)
        session["pe.v"] = np.arange(8).reshape(2, 4)
        self.assertEqual(session["pe.v"].tolist(), [0, 1, 2, 4, 5, 6, 3, 7])
        self.assertRaisesRegex(scheelite.Error, "does not make one field", self.session({"m.paint": row}, R=3).field, "pe.v")

    def test_structs(self):
        session = self.session({"k.w": CALLS})
        self.assertEqual((session["p"].shape, session["p"].dtype.names), ((2,), ("x", "y")))
        session["p"] = [(0.5, [1, 2]), (0, (3, 4))]
        session.run()
        points = session["p"]
        self.assertEqual((points["x"].tolist(), points["y"].tolist()), ([0.5, 1.5], [[1, 2], [3, 7]]))
        for wrong in ((0, [1, 40000]), (1e60, [0, 0]), (0, [0.5, 0]), (1, 2, 3), np.zeros(2, [("z", "f4")])):
            with self.assertRaises(scheelite.Error, msg=wrong):
                session["p"] = wrong
        session["p"] = np.array(([5, 6], 2.5), [("y", "i8", 2), ("x", "f8")])
        self.assertEqual(session["p"][1].tolist()[0], 2.5)
        session["p"] = points.view(np.uint16).reshape(2, 4)
        session.save("core")
        assert_array_equal(scheelite.Session("core")["p"], points)

    def test_two_kernels_share_a_struct_only_if_it_is_laid_out_alike(self):
        def dtype(members):
            kernel = "typedef struct {{ {} }} pair;\npair p[n=2];\n".format
            return self.session({"a.w": kernel("xp x, y;"), "b.w": "xp before[4];\n" + kernel(members),
                                 "m.paint": "hstack(name(code(tile() 'a) 'pe) name(code(tile() 'b) 'pe))"})["pe.p"].dtype

        self.assertEqual(dtype("xp x, y;").names, ("x", "y"))
        for members in ("xp y, x;", "xp x; hp y;"):
            self.assertEqual(dtype(members), np.uint16)

    def test_nested_structs_and_unions_as_a_field(self):
        kernel = """typedef union { u32 bits; sp number; } word;
        typedef struct { xp tag; word w[2]; } cell;
        cell cells[r=2][c=1], lone;
        cells[1][0].w[1].number = 1.0;"""
        session = self.session({"k.w": kernel, "m.paint": "name(code(rect(0 0 3 2) 'k) 'pe)"})
        session.run()
        field = session.field("pe.cells")
        self.assertEqual(field["w"]["bits"][..., 1].tolist(), [[0] * 3, [0x3f800000] * 3] * 2)
        field["tag"] = np.arange(12).reshape(4, 3)
        session["pe.cells"] = field
        self.assertEqual(session["pe.cells"]["tag"][1, 2].tolist(), [[8], [11]])
        self.assertEqual((session["pe.lone"].shape, session.field("pe.lone").shape), ((2, 3), (2, 3)))


class Sweeps(CommandTest):
    def test_a_list_of_variants_and_a_prepare_that_fails(self):
        def prepare(session, params):
            session["v"] = 1 / (params["N"] - 2)

        self.write({"k.w": KERNEL})
        done = []
        variants = scheelite.sweep("k.w", [{"N": 2}, {"N": 900}, {"N": 3}], prepare=prepare, progress=done.append)
        self.assertEqual([(each.params["N"], each.ok) for each in variants], [(3, True), (900, True), (2, False)])
        self.assertIn("ZeroDivisionError", variants[2].error)
        self.assertEqual(done[-1], 3)
        self.assertRaisesRegex(scheelite.Error, "a dictionary", scheelite.sweep, "k.w", [1, 2])
        self.assertRaisesRegex(scheelite.Error, "N is given both", scheelite.sweep, "k.w", [{"N": 1}], N=2)


if __name__ == "__main__":
    unittest.main()
