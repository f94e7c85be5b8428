"""Drivers that are written for the vendor's Python host interface."""

import json
import os
import sys
import threading
import unittest
import warnings

import numpy as np

from support import CommandTest, load_module

Error = load_module().Error
import cerebras.sdk.runtime.sdkruntimepybind as sdk  # noqa: E402

ADD_ONE = "u32 socket rx, tx;\nforever { tx[] <- rx[] + 1; }\n"
LAYOUT = """let up = color(0)  let down = color(1)
paint(paint(code(tile() 'k [rx:up tx:down]) up [L>C]) down [C>L])"""
PORTS = {"up": ("IN", "WEST", 0, 0), "down": ("OUT", "WEST", 0, 1)}


def port_map(ports):
    """Its two lists are in opposite orders."""
    return json.dumps({
        "buses": [{"port_name": name, "io_type": port[0], "lvds_id": len(ports) - 1 - number}
                  for number, (name, port) in enumerate(ports.items())],
        "lvds_ports": [dict(zip(("side", "loc", "color"), port[1:])) for port in reversed(ports.values())]})


def count(first, end):
    return np.arange(first, end, dtype=np.uint32)


class Drivers(CommandTest):
    def start(self, kernel=ADD_ONE, layout=LAYOUT, ports=PORTS, folder="."):
        self.paint({"k.w": kernel, "bench.paint": layout, "build/out/ports.json": port_map(ports)})
        self.command("mielf", "image=image", "elf=build/out/program.elf")
        platform = sdk.get_platform(None, sdk.SimfabConfig(num_threads=1, suppress_trace=True), sdk.SdkTarget.WSE3)
        self.assertTrue(platform.is_simulation() and not platform.is_system())
        artifacts = sdk.SdkCompileArtifacts(f"build/{folder}").add_port_mapping("build/out/ports.json")
        runtime = sdk.SdkRuntime(artifacts, platform, memcpy_required=False, msg_level="INFO")
        runtime.load()
        runtime.run()
        return runtime

    def test_receives_fill_views_in_the_order_that_they_were_posted(self):
        runtime = self.start(folder="out")
        up, down = map(runtime.get_port_id, ("up", "down"))
        table = np.zeros((3, 4), np.int32)
        tasks = [runtime.receive(down, table[:, 1], 3, nonblock=True), runtime.receive(down, table[1:, 2:], 3, nonblock=True)]
        tasks.append(runtime.send(up, count(0, 40)[::2], 8, nonblock=True))
        for task in reversed(tasks):
            runtime.task_wait(task)
        self.assertEqual(table.tolist(), [[0, 1, 0, 0], [0, 3, 7, 9], [0, 5, 11, 0]])
        runtime.send(up, count(99, 100), 1)
        runtime.receive(down, table[0], 3, nonblock=True)
        runtime.stop()
        self.assertEqual(table[0].tolist(), [13, 15, 100, 0])

    def test_floats_travel_as_their_bits_in_either_byte_order(self):
        runtime = self.start("sp socket rx, tx;\nforever { tx[] <- rx[] * 2.0; }\n")
        for form in ("<f4", ">f4"):
            got = np.zeros(2, form)
            runtime.send("up", np.array([1.5, -0.25], form))
            runtime.receive("down", got)
            self.assertEqual(got.tolist(), [3, -0.5])

    def test_each_side_of_the_fabric(self):
        layout = """let a = color(2)  let b = color(3)
            union(paint(rect(0 1 3 1) a [R>L])  paint(rect(2 0 1 2) b [D>U])  code(tile() 'k))"""
        runtime = self.start("", layout, {"east": ("IN", "EAST", 1, 2), "west": ("OUT", "WEST", 1, 2),
                                          "north": ("IN", "NORTH", 2, 3), "south": ("OUT", "SOUTH", 2, 3)})
        got = np.zeros(4, np.uint32)
        runtime.send("east", count(1, 3))
        runtime.send("north", count(3, 5))
        runtime.receive("west", got[:2])
        runtime.receive("south", got[2:])
        self.assertEqual(got.tolist(), [1, 2, 3, 4])
        self.assertEqual(runtime.coord_logical_to_physical((2, 1)), (2, 1))

    def test_a_kernel_that_never_rests_can_be_read_and_stopped(self):
        runtime = self.start("u32 socket rx, tx;\nu32 n = rx[];\nforever { tx[] <- n;  n = n + 1; }\n")
        got = np.zeros(50000, np.uint32)
        runtime.send("up", count(7, 8))
        task = runtime.receive("down", got, nonblock=True)
        while not runtime.is_task_done(task):
            pass
        runtime.stop()
        np.testing.assert_array_equal(got, count(7, 50007))

    def test_a_receiver_waits_for_another_thread_to_send(self):
        runtime, got = self.start(), np.zeros(3, np.uint32)
        sender = threading.Timer(0.2, runtime.send, ("up", count(0, 3)))
        sender.start()
        runtime.receive("down", got)
        sender.join()
        self.assertEqual(got.tolist(), [1, 2, 3])

    def test_a_receive_that_cannot_end_is_explained(self):
        runtime = self.start(ADD_ONE.replace("forever", "i in [0, 5)"))
        runtime.send("up", count(0, 3))
        with self.assertRaisesRegex(Error, r"(?s)'down' has given 3 of 5 wavelets.*k\.w:2: waits to receive on rx"):
            runtime.receive("down", np.zeros(5, np.uint32))

    def test_stop_tells_of_a_fault_and_of_work_that_was_left(self):
        kernel = "u32 socket rx, tx;\ni in [0, 2) tx[] <- 6 / rx[];\n"
        runtime = self.start(kernel)
        runtime.send("up", count(0, 2))
        self.assertRaisesRegex(Error, "k.w:2: integer division by zero", runtime.stop)
        for sent, says in ((1, "waits to receive"), (3, "never read"), (2, None)):
            runtime.load()
            runtime.run()
            runtime.send("up", count(1, 1 + sent))
            with warnings.catch_warnings(record=True) as told:
                warnings.simplefilter("always")
                runtime.stop()
            self.assertEqual([says in str(warning.message) for warning in told], [True] if says else [])

    def test_mistakes_are_refused_by_name(self):
        runtime, four = self.start(), count(0, 4)
        for says, function, *arguments in (
                ("hardware at 'cs3:9000'", sdk.get_platform, "cs3:9000"),
                ("WSE2 is not simulated", sdk.get_platform, None, None, sdk.SdkTarget.WSE2),
                ("memcpy_required", lambda: sdk.SdkRuntime("build", memcpy_required=True)),
                ("no nowhere/program.elf", sdk.SdkCompileArtifacts, "nowhere"),
                ("no port 'upp'; the port map has: up, down", runtime.get_port_id, "upp"),
                ("no port has the id -1", runtime.send, -1, four),
                ("'down' is OUT, not IN", runtime.send, "down", four),
                ("32-bit numbers, not float64", runtime.send, "up", np.zeros(4)),
                ("32-bit numbers, not list", runtime.receive, "down", [0]),
                ("read-only", runtime.receive, "down", np.broadcast_to(four, (2, 4))),
                ("5 wavelets .* array of 4", runtime.receive, "down", four, 5),
                ("call load", sdk.SdkRuntime("build").run)):
            self.assertRaisesRegex(Error, says, function, *arguments)
        runtime.load()
        self.assertRaisesRegex(Error, "call run", runtime.receive, "down", four)
        self.assertRaisesRegex(Error, "the port up: IN, WEST 4", self.start, ports={"up": ("IN", "WEST", 4, 0)})

    def test_a_bad_port_map_is_refused_by_name(self):
        self.write({"program.elf": ""})
        good = port_map(PORTS)
        for text, says in (("{", "line 1"), ("[]", "'lvds_ports' is missing"), (good.replace("WEST", "UP"), "'side' is 'UP'"),
                           (good.replace('"lvds_id": 1', '"lvds_id": 2'), "'lvds_id' is 2"),
                           (good.replace("down", "up"), "two ports called 'up'")):
            self.write({"ports.json": text})
            self.assertRaisesRegex(Error, f"ports.json.*{says}", sdk.SdkCompileArtifacts(".").add_port_mapping, "ports.json")


class InstalledSdk(CommandTest):
    MODULE = "cerebras/sdk/runtime/sdkruntimepybind.py"

    def python(self, script, *folders, **checks):
        """With our folder first on the path."""
        path = os.pathsep.join([self.env["PYTHONPATH"], *folders])
        self.command(sys.executable, "-c", "import cerebras.sdk.runtime.sdkruntimepybind as sdk\n" + script,
                     env=dict(os.environ, PYTHONPATH=path), **checks)

    def test_it_is_never_hidden_whichever_of_its_packages_are_namespaces(self):
        for kinds in range(8):
            packages = [name for bit, name in enumerate(("", "sdk/", "sdk/runtime/")) if kinds >> bit & 1]
            self.write({f"{kinds}/{self.MODULE}": "REAL = True", **{f"{kinds}/cerebras/{name}__init__.py": "" for name in packages}})
            self.python("assert sdk.REAL", str(kinds))

    def test_nor_when_it_lies_beside_another_copy_of_ours(self):
        self.write({f"site/{self.MODULE}": "REAL = True", "site/cerebras.py": "import cerebras_again", "site/scheelite/sdk.py": ""})
        self.python("assert sdk.REAL", "site")

    def test_nor_when_it_is_broken(self):
        self.write({f"site/{self.MODULE}": "import its_library"})
        self.python("", "site", status=1, says="No module named 'its_library'")

    def test_another_package_of_the_vendors_works_beside_ours(self):
        self.write({"site/cerebras/__init__.py": "VERSION = 3", "site/cerebras/cloud.py": ""})
        self.python("import cerebras.cloud, scheelite.sdk\nassert cerebras.VERSION == 3 and sdk is scheelite.sdk", "site")


if __name__ == "__main__":
    unittest.main()
