"""The standard modules beside a kernel's own code: names, costs, placing, faults and messages."""

import math
import re
import unittest

import numpy as np
from support import BIN, CommandTest, load_module

scheelite = load_module()

MODULES = BIN.parent / "share/scheelite/modules"
IMPORT_ALL = "".join(f"import {path.stem};\n" for path in sorted(MODULES.glob("*.w")))


def layout(call, corner="0 0", size="3 2", keys=""):
    return f"include \"library.paint\"\nunion(tile() name({call}({corner} {size} 'k [{keys}]) 'pe))\n"


class Names(CommandTest):
    def test_a_kernel_may_declare_any_name_of_a_module(self):
        text = "".join(path.read_text() for path in MODULES.glob("*.w"))
        names = set(re.findall(r"function (\w+)|const (\w+)", text))
        names = sorted({a or b for a, b in names} - {"tanh"} | {"min", "max"})
        own = "".join(f"function {name}(xp v) -> xp {{ return v + 1; }}\n" for name in names)
        uses = "xp count[1]; sp t[1] = {0.5};\nt[0] = tanh(t[0]);\n" + "".join(
            f"count[0] = {name}(count[0]);\n" for name in names)
        for kernel in (own + IMPORT_ALL + uses, IMPORT_ALL + own + uses):
            self.write({"k.w": kernel, "bench.paint": layout("library_code", size="1 1")})
            with scheelite.Session("bench.paint") as session:
                session.run()
                self.assertEqual(session["pe.count"].item(), len(names))
                self.assertAlmostEqual(session["pe.t"].item(), math.tanh(0.5), 6)

    def test_names_of_every_kind(self):
        self.write({"k.w": """xp param pow = 2; typedef xp erf; import math;
            sp floor[n=1] = {4.0}, abs = 5.0; let round in [0, 3); erf ceil[1];
            ∀round ceil[0] += pow; floor[0] = sqrt(floor[0] + abs);"""})
        self.command("tungsten", "run", "k.w", "--print", "floor", "--print", "ceil", says="floor = 3\nceil = 6")

    def test_a_kernel_without_its_layout_is_told_how_to_be_placed(self):
        for module, use in (("mesh", "all_reduce(4, x);"), ("message", "message_port[] <- x[0];")):
            self.write({"k.w": f"import {module};\nsp x[n=4];\n{use}\n"})
            done = self.command("tungsten", "run", "k.w", status=1, says="places the kernel with mesh_code()")
            self.assertNotIn("in Paint's code()", done.stderr)

    def test_a_kernels_own_modules_do_not_stand_in_for_parts_of_ours(self):
        own = "function {0}_own() -> sp {{ return 8.0; }}\n".format
        self.write({"assert.w": own("assert"), "math_bits.w": own("bits"), "k.w": """
            import assert; import math; import math_bits;
            sp v[1]; v[0] = sqrt(assert_own() + bits_own());"""})
        self.command("tungsten", "run", "k.w", "--print", "v", says="v = 4")

    def test_a_name_declared_twice_by_the_kernel_is_still_refused(self):
        self.write({"k.w": "import math;\nsp abs;\nsp abs;\n"})
        self.command("carbide", "source=k.w", status=1, says="'abs' is already declared")


class Costs(CommandTest):
    def test_what_is_not_called_costs_nothing(self):
        def built(imports):
            self.write({"k.w": imports + "xp v[1]; v[0] = 1;\n", "bench.paint": layout("library_code")})
            with scheelite.Session("bench.paint") as session:
                return session.free_words(), session.run().cycles, "queue" in session.listing
        self.assertEqual(built(IMPORT_ALL), built(""))
        self.assertFalse(built(IMPORT_ALL)[2])

    def test_each_placement_takes_only_its_own_colors(self):
        for call, spare in (("mesh_code", 13), ("message_code", 19), ("library_code", 8)):
            for extra, status in ((spare, 0), (spare + 1, 1)):
                self.write({"k.w": "", "bench.paint": layout(call).replace(
                    "union(tile()", "union(" + "paint(tile() color() [C>C]) " * extra)})
                self.command("paint", "source=bench.paint", "image=image", status=status)

    def input_queues(self, kernel, *flags):
        self.write({"k.w": kernel, "bench.paint": layout("mesh_code", size="5 4")})
        with scheelite.Session("bench.paint", flags=flags) as session:
            self.assertEqual(session.run().messages, "")
            return " ".join(re.findall(r"iqueue mesh_(\w+)", session.listing))

    def test_a_call_takes_only_the_queues_that_it_can_use_in_any_build(self):
        for call, queues in (("mesh_broadcast(MESH_ALL, 0, 9, v)", "all"), ("mesh_broadcast(MESH_ROW, 1, 9, v)", "bus"),
                             ("mesh_reduce(MESH_ROW, MESH_MIN, 0, 99, v)", "west"), ("all_reduce(n[0], v)", "west north all"),
                             ("xp root = 0; mesh_reduce(MESH_COLUMN, MESH_SUM, root, 99, v)", "north"),
                             ("xp root = 0; root = n[0]; mesh_broadcast(MESH_ALL, root, 9, v)", "all bus"),
                             ("mesh_barrier(MESH_ALL)", "east west south north middle"),
                             ("mesh_halo(MESH_ALL, 1, 2, 2, u)", "east west south north")):
            for flags in ((), ("opt=0",), ("debug", "check")):
                self.assertEqual(self.input_queues(f"import mesh; sp v[99], u[4][4]; xp n[1] = {{3}}; {call};", *flags), queues)

    def test_the_other_queues_are_the_kernels(self):
        own = [f"s{k}" for k in range(5)]
        self.write({"k.w": f"import mesh; sp socket {', '.join(own)} [[iq=7]]; sp v[1] = {{1.0}};"
                           + "".join(f"{s}[] <- v[0]; v[0] <- {s}[] + 1.0;" for s in own) + "all_reduce(1, v);",
                    "bench.paint": f"""include "library.paint"  let [{' '.join(own)}] = color()
                        let r = mesh_code(0 0 2 2 'k [{' '.join(f'{s}:{s}' for s in own)}])
                        union(r {' '.join(f'paint(rect(0 0 2 2) {s} [C>C])' for s in own)})"""})
        self.command("tungsten", "run", "bench.paint", "--print", "v", says="v = 24 24 24 24")

    def test_a_kernels_own_idle_socket_gives_way_only_when_queues_are_short(self):
        for count, first_queue in ((8, "OQ0"), (9, None)):
            names = [f"s{k}" for k in range(count)]
            self.write({"k.w": f"xp socket {', '.join(names)}; function send(xp to) {{"
                               + "".join(f"if (to == {k}) s{k}[] <- 1;" for k in range(count)) + "} send(1); send(3);"})
            listing = self.command("carbide", "source=k.w", *(f"set={name}={k}" for k, name in enumerate(names))).stdout
            queues = dict(re.findall(r"oqueue (\w+) register\((\w+)", listing))
            self.assertEqual((queues.get("s0"), queues["s3"]), (first_queue, "OQ3" if first_queue else "OQ1"))

    def test_collectives_stay_vectors_in_number_and_in_a_memory_that_is_nearly_full(self):
        calls = "mesh_reduce(MESH_ROW, MESH_SUM, 0, 16, v); v[0] = tanh(mesh_combine(MESH_ALL, MESH_MAX, v[1]));\n" * 40
        self.write({"k.w": "import math; import mesh; sp v[16], rest[7500];\n" + calls,
                    "bench.paint": layout("mesh_code", size="50 2")})
        with scheelite.Session("bench.paint") as session:
            self.assertIn("call", session.listing)
            self.assertLess(session.run().cycles, 40 * 700)

    def test_many_calls_fit_in_a_memory_that_is_nearly_full(self):
        self.write({"k.w": "import math;\nsp v[1], rest[11200];\n" + "v[0] = tanh(v[0] + 1.0);\n" * 60})
        done = self.command("tungsten", "run", "k.w", "--print", "v", says="v = 0.961")
        self.assertEqual(done.stderr, "")

    def test_a_formula_under_a_condition_or_of_an_index_is_still_vectors(self):
        for value in ("v[i] > 0.0 ? log(v[i]) : 0.0", "exp(0.01 * i) * pow(2.0, v[i])"):
            self.write({"k.w": f"import math; sp v[300]; i in [0, 300) v[i] <- {value};"})
            self.assertNotIn("not a vector", self.command("carbide", "source=k.w", "remarks").stdout)
            run = ("tungsten", "run", "k.w", "--print", "v", "--in", "v=" + ",".join(map(str, np.linspace(-3, 3, 300))))
            self.assertEqual(self.command(*run).stdout, self.command(*run, "--toolflag", "opt=0").stdout)

    def test_the_commonest_collectives_do_not_so_much_as_name_a_switch(self):
        self.write({"bench.paint": layout("mesh_code", size="5 4"), "k.w": """import mesh; sp u[8][8], v[300];
            mesh_halo(MESH_ALL, 2, 4, 4, u); mesh_barrier(MESH_ALL); mesh_broadcast(MESH_ALL, 0, 9, v);
            mesh_all_reduce(MESH_ALL, MESH_MAX, 50, v); mesh_reduce(MESH_ALL, MESH_SUM, 0, 300, v);"""})
        with scheelite.Session("bench.paint") as session:
            self.assertNotRegex(session.listing, "routing|flip|0x7c80")

    def test_a_halo_on_fixed_routes_can_be_written_as_c(self):
        self.write({"k.w": "import mesh; sp u[8][8]; mesh_halo(MESH_ALL, 2, 4, 4, u);"})
        self.command("carbide", "source=k.w", "emit=c", "set=MESH_WIDTH=3", "set=MESH_HEIGHT=2", says="k_send_wavelet")

    def test_collectives_with_constant_arguments_need_no_task_and_no_scalar_loop(self):
        for call in ("halo_exchange(6, 6, u)", "mesh_halo(MESH_ALL, 2, 4, 4, u)", "mesh_scan(MESH_ALL, MESH_SUM, 30, v)",
                     "mesh_all_reduce(MESH_ALL, MESH_MAX, 30, v)", "mesh_all_gather(MESH_ROW, 9, v, w)",
                     "mesh_scatter(MESH_COLUMN, 1, 9, w, v)", "mesh_transpose(MESH_ALL, 8, u, t)"):
            self.write({"k.w": f"import mesh; sp u[8][8], t[8][8], v[30], w[30]; {call};",
                        "bench.paint": layout("mesh_code", size="3 3")})
            self.command("paint", "source=bench.paint", "image=image", "annotate", "toolflag", "w", "remarks")
            with open("image_artefacts/k-1.yeti") as listing:
                remarks = listing.read()
            self.assertIn("one vector instruction", remarks)
            self.assertNotRegex(remarks, "is a task|not a vector instruction", call)


class Placing(CommandTest):
    def test_the_kernel_is_found_beside_its_layout(self):
        self.write({"sub/k.w": "xp param N; xp v[1]; v[0] = N;", "lib/message.w": "not Tungsten",
                    "sub/bench.paint": layout("message_code", size="2 1", keys="N:7")})
        self.command("tungsten", "run", "sub/bench.paint", "--lib", "lib", "--print", "pe.v", says="pe.v = 7 7")

    def test_mistakes_name_the_users_files(self):
        self.write({"k.w": "xp param N;", "bench.paint": layout("mesh_code", keys="M:7")})
        self.command("tungsten", "run", "bench.paint", status=1, says=("k.w has no parameter", "bench.paint:2"))

    def test_a_module_that_the_placement_does_not_serve(self):
        self.write({"k.w": "import message; message_begin(0, 0, 0);", "bench.paint": layout("mesh_code")})
        self.command("tungsten", "run", "bench.paint", status=1, says="'message_port' has no color")

    def test_only_a_host_color_is_pinned_without_a_warning(self):
        for color, warns in (("host_color(3)", False), ("color(3)", True)):
            self.write({"bench.paint": f'include "library.paint"\nlet c = {color}\npaint(tile() c [L>R])'})
            done = self.command("paint", "source=bench.paint", "image=image", "verbose", says="color 3 c")
            self.assertEqual("deprecated" in done.stderr, warns)

    def test_routes_by_hand_serve_the_fixed_collectives(self):
        self.write({"k.w": "import mesh; sp v[1] = {1.0}; all_reduce(1, v);", "bench.paint": """
            include "mesh.paint"  let [e w s n all] = color()
            union(mesh_routes(2 2 e w s n all) code(rect(0 0 2 2) 'k [MESH_WIDTH:2 MESH_HEIGHT:2
                  mesh_east:e mesh_west:w mesh_south:s mesh_north:n mesh_all:all]))"""})
        self.command("tungsten", "run", "bench.paint", "--print", "v", says="v = 4 4 4 4")


class Faults(CommandTest):
    def test_an_assertion_faults_at_its_line(self):
        self.write({"k.w": "import math;\nxp v[n=9], done[1];\ni in [0, 9) {\n  assert(v[i] < 5);\n  done[0] += 1;\n}\n"})
        for flags in ((), ("--check",), ("--toolflag", "opt=0")):
            run = ("tungsten", "run", "k.w", "--print", "done", *flags, "--in")
            self.command(*run, "v=1,2,3,4,4,4,4,4,4", says="done = 9")
            self.command(*run, "v=1,2,3,5,4,4,4,4,4", status=5, says=("assertion", "k.w:4", "done = 3"))

    def test_stopping_at_the_first_nan(self):
        for faulty in ("v[i] * 0.0", "sqrt(1.0 - v[i])", "(hp)v[i] - (hp)v[i]"):
            self.write({"k.w": f"""import math; sp v[n=3], w[n=3];
                i in [0, 3) w[i] <- tanh(v[i]) + log(v[i]) + (v[i] < 9.0 ? v[i] - v[i] : 0.0);
                i in [0, 3) w[i] <- {faulty};
                i in [0, 3) w[i] <- w[i] + 1.0;"""})
            run = ("tungsten", "run", "k.w", "--in")
            self.command(*run, "v=1,0,inf", "--check")
            self.command(*run, "v=1,0,0.5", "--check-nan")
            self.command(*run, "v=1,0,inf", "--check-nan", status=5, says=("NaN", "k.w:3"))
        with scheelite.Session("k.w", check="nan") as session, self.assertRaisesRegex(scheelite.Error, "k.w:2"):
            session["v"] = math.nan
            session.run()


class Messages(CommandTest):
    def test_each_pe_hears_from_the_one_opposite(self):
        self.write({"bench.paint": layout("message_code", "17 254", "3 4"), "k.w": """import message;
            sp out[63], got[63]; xp length[1]; u32 header[1];
            xp x = mesh_x(), y = mesh_y();
            header[0] = message_header(2, 1, 5);
            parallel {
                message_send(2 - x, 3 - y, 21 * y, out);
                length[0] = message_receive(63, got);
            }"""})
        sent = np.arange(4 * 3 * 63).reshape(4, 3, 63)
        with scheelite.Session("bench.paint") as session:
            session["pe.out"] = sent
            self.assertEqual(session.run().messages, "")
            lengths = session["pe.length"]
            self.assertEqual(lengths[:, 0, 0].tolist(), [63, 42, 21, 0])
            np.testing.assert_array_equal(session["pe.got"], sent[::-1, ::-1] * (np.arange(63) < lengths))
            self.assertEqual(session["pe.header"][:, 0, 0].tolist(),
                             [19 << 20 | 255 << 8 | way | 5 for way in (0x40, 0, 0x80, 0x80)])

    def test_a_message_that_cannot_be_right_is_a_fault(self):
        for call in ("message_begin(3, 0, 1)", "message_begin(0, -1, 1)", "message_begin(0, 0, 64)",
                     "message_send(mesh_x(), mesh_y(), 3, v); message_receive(2, v)"):
            self.write({"bench.paint": layout("message_code"), "k.w": f"import message; sp v[3];\n{call};"})
            self.command("tungsten", "run", "bench.paint", status=5, says=("k.w:2: in message_", "does not hold"))


class Numbers(CommandTest):
    def computed(self, kind, expression, count=4096, **inputs):
        arrays = "".join(f"{'hp' if values.dtype == 'f2' else 'u32'} {name}[{count}];" for name, values in inputs.items())
        self.write({"k.w": f"import random; {arrays} {kind} out[{count}]; i in [0, {count}) out[i] <- {expression};"})
        with scheelite.Session("k.w") as session:
            for name, values in inputs.items():
                session[name] = values
            session.run()
            return session["out"]

    def test_half_precision_is_within_one_ulp(self):
        x, y = np.random.default_rng(1).uniform(0.01, 3, (2, 4096)).astype("f2")
        a, b = x.astype(float), y.astype(float)
        exact = {"abs": a, "floor": np.floor(a), "ceil": np.ceil(a), "round": np.floor(a + 0.5), "sqrt": a**0.5,
                 "rsqrt": a**-0.5, "exp": np.exp(a), "log": np.log(a), "sin": np.sin(a), "cos": np.cos(a),
                 "sinpi": np.sin(np.pi * a), "cospi": np.cos(np.pi * a), "tanh": np.tanh(a),
                 "sigmoid": 1 / (1 + np.exp(-a)), "erf": np.vectorize(math.erf)(a), "pow": a**b, "atan2": np.arctan2(a, b)}
        for name, wanted in exact.items():
            arguments = {"abs": "-x[i]", "pow": "x[i], y[i]", "atan2": "x[i], y[i]"}.get(name, "x[i]")
            error = np.abs(self.computed("hp", f"{name}_hp({arguments})", x=x, y=y) - wanted)
            self.assertTrue((error <= np.spacing(np.abs(wanted).astype("f2"))).all(), name)

    def test_any_bit_of_key_or_counter_turns_each_bit_half_the_time(self):
        steps = np.arange(2048, dtype="u4")
        for fixed, arguments in (("7", "{}, v[i]"), ("0", "v[i], {}")):
            call = f"random_bits({arguments.format(fixed)})"
            before = self.computed("u32", call, 2048, v=steps)
            for bit in range(32):
                turned = before ^ self.computed("u32", call, 2048, v=steps ^ np.uint32(1 << bit))
                shares = (turned[:, None] >> np.arange(32) & 1).mean(0)
                self.assertLess(np.abs(shares - 0.5).max(), 0.075)  # 4.8 deviations, for 1,024 pairs

    def test_distributions(self):
        ranks = (np.arange(4096) + 0.5) / 4096
        uniform = np.sort(self.computed("sp", "random_uniform(1, (u32)i)"))
        normal = np.sort(self.computed("sp", "random_normal(1, (u32)i)"))
        self.assertTrue(uniform[0] >= 0 and uniform[-1] < 1)
        for shares in (uniform, np.array([(1 + math.erf(value / 2**0.5)) / 2 for value in normal])):
            self.assertLess(np.abs(shares - ranks).max(), 1.95 / 64)  # Kolmogorov's test, at 0.1%


if __name__ == "__main__":
    unittest.main()
