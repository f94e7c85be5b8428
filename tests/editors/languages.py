"""What the language server knows of a file in each language."""

import re
import unittest

from client import SOURCE_ROOT, EditorTest, position, uri

NESTED = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}

KERNEL = """import math;
xp param N = 8;
xp const LAST = N - 1;
struct body { sp mass; struct { sp x, y; } at; };
struct body bodies[N];
sp 𝛥[n=N], total[1];
// Twice its argument.
function twice(sp v) -> sp {
    sp total = v + v;
    return total;
}
let i ∈ [0, N);
∀i 𝛥[i] ← 𝛥[i] + 1.0;
∀i bodies[i].at.x ← twice(sqrt(bodies[i].mass));
total[0] ← ∑ j ∈ [0, LAST) 𝛥[j];
"""

LAYOUT = """let width = 2 * 3
define padded(inner margin) {
    let wide = width + margin
    union(inner rect(0 0 wide 2))
}
let east = color()
let row = rect(0 0 (width) 1)
row : paint(east [L>R])
padded(row 1)
"""

YETI = """param N = 3 * 4;
sp v[n=N];
iqueue rx register(IQ0) = {.color=3};
recv r register(T00) = {.qid=rx, .length=N};
task main id(8) {
top: add16 R0 = R0, 1;
    lt16 P0 = R0, N;
    P0? jnc top;
}
"""


def outline(symbols):
    return [(each["name"], outline(each["children"])) if each["children"] else each["name"]
            for each in symbols]


class Tungsten(EditorTest):
    def test_columns_count_utf16(self):
        editor = self.opened("k.w", "sp 𝛥[4];\n∀i ∈ [0, 4) 𝛥[i] ← 𝛥[i] + Δ;\n")
        self.assertEqual(editor.problems("k.w"), [("Δ", "unknown name 'Δ'")])
        self.assertEqual(editor.diagnostics[uri("k.w")][0]["range"]["start"],
                         {"line": 1, "character": 28})

    def test_notes_hints_and_warnings(self):
        editor = self.opened("k.w", "xp total[1];\nxp total;\nxp w = totl;\n")
        editor.problems("k.w")
        twice, unknown = editor.diagnostics[uri("k.w")]
        self.assertEqual(editor.located(twice["relatedInformation"][0]["location"]), "k.w:1:total")
        self.assertIn("did you mean 'total'", unknown["message"])
        editor.change("k.w", "xp v[2];\nv[2] = 1;\n")
        editor.problems("k.w")
        self.assertEqual([each["severity"] for each in editor.diagnostics[uri("k.w")]], [2])

    def test_errors_of_the_back_end(self):
        editor = self.opened("k.w", "sp a[9000], b[9000];\na[0] = b[0];\n")
        [(_, message)] = editor.problems("k.w")
        self.assertIn("memory", message)

    def test_definitions(self):
        editor = self.opened("k.w", KERNEL)
        self.assertEqual(editor.problems("k.w"), [])
        for place, expected in {
            "return ^total": "k.w:9:total", "^total[0]": "k.w:6:total", "← 𝛥^[i]": "k.w:6:𝛥",
            "← tw^ice": "k.w:8:twice", "].^at.x": "k.w:4:at", ".at.^x": "k.w:4:x",
            "struct ^body bodies": "k.w:4:body", "∀i 𝛥[^i]": "k.w:12:i", "𝛥[^j]": "k.w:15:j",
            "import ^math": "math.w:1:", "+ ^1.0": None,
        }.items():
            self.assertEqual(editor.definition("k.w", place), expected, place)
        self.assertRegex(editor.definition("k.w", "^sqrt"), r"math\w*\.w:\d+:sqrt")

    def test_references(self):
        editor = self.opened("k.w", KERNEL)
        self.assertEqual(editor.references("k.w", "^total[0]"), ["k.w:6:total", "k.w:15:total"])
        self.assertEqual(editor.references("k.w", "sp ^mass", declaration=False), ["k.w:14:mass"])

    def test_hover(self):
        editor = self.opened("k.w", KERNEL)
        for place, expected in {
            "0, ^LAST": "xp const LAST = 7\n\nA constant: xp, 1 word (2 bytes)",
            "^𝛥[j]": "sp 𝛥[n=N]\n\nA variable: sp[8], 16 words (32 bytes)",
            ".at.^x": "sp x\n\nA member at word 0: sp, 2 words (4 bytes)",
            "← ^twice": "// Twice its argument.\nfunction twice(sp v) -> sp\n\nA function that gives sp",
            "^sp v": "sp\n\nA floating-point number: 2 words (4 bytes)",
        }.items():
            self.assertEqual(editor.hover("k.w", place), expected)

    def test_text_stays_text_in_markdown(self):
        editor = self.opened("k.paint", '(* ``` *)\nlet s = "<b>[a](b)"\ntile()',
                             textDocument={"hover": {"contentFormat": ["markdown"]}})
        self.assertEqual(editor.hover("k.paint", "let ^s"),
                         '````paint\n(* ``` *)\nlet s = "<b>[a](b)"\n````\n'
                         'A string: "\\<b>[a\\](b)"')

    def test_completion_in_unfinished_statements(self):
        editor = self.opened("k.w", KERNEL + "bodies[LAST].at.")
        self.assertEqual(editor.completions("k.w", "[LAST].at.^"), {"x", "y"})
        editor.change("k.w", KERNEL + "function f(sp given) { ∀k ∈ [0, 3) gi }\nxp later;")
        offered = editor.completions("k.w", "3) gi^")
        self.assertLessEqual({"given", "k", "twice", "sqrt", "min", "parallel", "sp"}, offered)
        self.assertFalse({"v", "j", "later", "mass"} & offered)
        editor.change("k.w", "import ")
        self.assertIn("math", editor.completions("k.w", "import ^"))

    def test_names_outlast_a_syntax_error(self):
        editor = self.opened("k.w", KERNEL.replace("v + v;", 'v + "v;').replace("[j];", "[j]; {"))
        self.assertEqual(len(editor.problems("k.w")), 1)
        self.assertIn("sp[8]", editor.hover("k.w", "^𝛥[j]"))

    def test_outline(self):
        editor = self.opened("k.w", KERNEL, textDocument=NESTED)
        self.assertEqual(outline(editor.ask("documentSymbol", "k.w")),
                         ["N", "LAST", ("body", ["mass", "at"]), "bodies", "𝛥", "total", "twice", "i"])
        flat = self.opened("k.w", KERNEL).ask("documentSymbol", "k.w")
        self.assertEqual([(each["name"], each.get("containerName")) for each in flat[2:4]],
                         [("body", None), ("mass", "body")])

    def test_hints_are_the_remarks_on_loops(self):
        text = "sp a[40], b[40];\ni in [0, 40) a[i] <- a[i] + b[i];\nxp n[1];\nwhile (n[0] < 9) { n[0] += 2; }\n"
        self.write({"k.w": text})
        done = self.command("tungsten", "run", "k.w", "--remarks")
        editor = self.opened("k.w")
        self.assertEqual([f"k.w:{line}: {label}" for line, label in editor.hints("k.w")],
                         [line for line in (done.stdout + done.stderr).splitlines() if line.startswith("k.w:")])
        [hint] = editor.ask("inlayHint", "k.w", range={"start": position(text, 0), "end": position(text, 30)})
        self.assertEqual(hint["position"], position(text, text.index("\nxp n")))
        self.assertIn("cycle", hint["label"])

    def test_a_kernel_with_no_settings(self):
        many = ", ".join(f"P{i}" for i in range(30))
        sound = (f"xp param N, M, {many};\nsp param STEP;\nsp socket rx, tx;\n"
                 f"sp a[N] = {{{'1, ' * 40}}}, b[M], c[{many.replace(',', ' +')}];\n"
                 "xp one[2] address(P0) = {1, 1}, two[2] address(P1) = {2, 2};\n"
                 "xp const PART = M / (N / 128);\nb = a;\n∀i ∈ [0, N) tx[] ← a[i + 5] * rx[] * STEP;\n")
        editor = self.opened("k.w", sound)
        self.assertEqual((editor.problems("k.w"), editor.hints("k.w")), ([], []))
        self.assertIn("not known", editor.hover("k.w", "a[^N]"))
        editor.change("k.w", sound + "a[0].x = 1;\nb[0][1] = 2;\nnone = 2;\n")
        self.assertEqual({marked for marked, _ in editor.problems("k.w")}, {"a[0].x", "b[0]", "none"})
        editor.change("k.w", "sp socket rx;\nsp a[8];\n∀i ∈ [0, 8) a[i] ← rx[];\n")
        self.assertEqual([line for line, _ in editor.hints("k.w")], [3])


class Paint(EditorTest):
    def test_errors_of_each_stage(self):
        editor = self.opened("k.paint", LAYOUT)
        self.assertEqual(editor.problems("k.paint"), [])
        for old, new, marked in [("2 * 3", "2 * * 3", "*"), ("padded(row", "padded(rwo", "rwo"),
                                 ("[L>R]", "[LXR]", "paint(east [LXR])")]:
            editor.change("k.paint", LAYOUT.replace(old, new))
            self.assertEqual([text for text, _ in editor.problems("k.paint")], [marked])

    def test_a_layout_with_no_settings(self):
        editor = self.opened("k.paint", "let r = rect(0 0 W setif(H H [W]))\nr : hflip()\nhstack(r s)")
        self.assertEqual(editor.problems("k.paint"), [("s", "'s' is not defined")])
        self.assertEqual(editor.references("k.paint", "0 ^W"), ["k.paint:1:W"] * 2)

    def test_names(self):
        editor = self.opened("k.paint", LAYOUT, textDocument=NESTED)
        self.assertEqual(editor.definition("k.paint", "+ ^margin"), "k.paint:2:margin")
        self.assertEqual(editor.definition("k.paint", "^padded(row"), "k.paint:2:padded")
        self.assertEqual(editor.references("k.paint", "let ^width"),
                         ["k.paint:1:width", "k.paint:3:width", "k.paint:7:width"])
        self.assertEqual(editor.hover("k.paint", "0 ^wide"), "let wide = width + margin\n\nAn integer: 7")
        self.assertIn("6 x 1 PEs", editor.hover("k.paint", "(^row 1"))
        self.assertIn("rect(x y width height)", editor.hover("k.paint", "= ^rect"))
        self.assertEqual(outline(editor.ask("documentSymbol", "k.paint")),
                         ["width", ("padded", ["wide"]), "east", "row"])

    def test_names_outlast_a_syntax_error(self):
        editor = self.opened("k.paint", LAYOUT.replace("wide 2))", "wi"))
        offered = editor.completions("k.paint", "0 0 wi^")
        self.assertLessEqual({"wide", "width", "margin", "hstack"}, offered)
        self.assertNotIn("row", offered)
        self.assertEqual(editor.definition("k.paint", "paint(^east"), "k.paint:6:east")


class Yeti(EditorTest):
    def test_errors(self):
        editor = self.opened("k.yeti", YETI)
        self.assertEqual(editor.problems("k.yeti"), [])
        editor.change("k.yeti", YETI.replace("jnc top", "jnc tip"))
        self.assertEqual(editor.problems("k.yeti"), [("tip", "'tip' is not declared")])

    def test_a_kernel_with_no_settings(self):
        unset = YETI.replace(" = 3 * 4", "").replace(" = {.color=3}", "").replace("=N]", "=N] = {1, 2}")
        editor = self.opened("k.yeti", unset)
        self.assertEqual(editor.problems("k.yeti"), [])
        editor.change("k.yeti", unset.replace("add16", "add17"))
        self.assertEqual([marked for marked, _ in editor.problems("k.yeti")], ["add17"])

    def test_names(self):
        editor = self.opened("k.yeti", YETI, textDocument=NESTED)
        self.assertEqual(editor.definition("k.yeti", "jnc ^top"), "k.yeti:6:top")
        self.assertEqual(editor.definition("k.yeti", "qid=^rx"), "k.yeti:3:rx")
        self.assertEqual(editor.references("k.yeti", "R0, ^N", declaration=False),
                         ["k.yeti:2:N", "k.yeti:4:N", "k.yeti:7:N"])
        self.assertIn("Its value is 12", editor.hover("k.yeti", "R0, ^N"))
        self.assertIn("sp[12], 24 words", editor.hover("k.yeti", "sp ^v"))
        entry = self.command("tungsten", "isa", "lt16").stdout
        self.assertIn(" ".join(editor.hover("k.yeti", "^lt16").split()), " ".join(entry.split()))
        self.assertLessEqual({"fadds", "top", "vector"}, editor.completions("k.yeti", "^add16"))
        self.assertEqual(outline(editor.ask("documentSymbol", "k.yeti")),
                         ["N", "v", "rx", "r", ("main", ["top"])])


class HalfTyped(EditorTest):
    def test_every_prefix(self):
        for name, text in {"k.w": KERNEL, "k.paint": LAYOUT, "k.yeti": YETI}.items():
            editor = self.opened(name, "")
            for length in range(len(text) + 1):
                editor.change(name, text[:length])
                self.assertIsInstance(editor.ask("completion", name, position=position(text, length)), list)
            self.assertEqual(editor.problems(name), [])

    def test_every_word_left_out_or_misplaced(self):
        text = ("union u { xp a; };\nunion u w = {1};\nxp n = {2};\nsocket s;\ninline function f() { }\n"
                "filter g[∑ i in [0, 1) (struct t { xp b; })i] = {.socket = s};\n")
        editor = self.opened("k.w", text)
        for word in re.finditer(r"\w+|\S", text):
            for other in "", ")":
                editor.change("k.w", text[:word.start()] + other + text[word.end():])
                self.assertIsInstance(editor.ask("documentSymbol", "k.w"), list)

    def test_the_examples_and_modules_are_clean(self):
        editor = self.start()
        paths = [path for pattern in ("docs/examples/*/*", "lib/share/modules/*.paint")
                 for path in SOURCE_ROOT.glob(pattern) if path.suffix in (".w", ".paint")]
        self.assertGreater(len(paths), 30)
        for path in paths:
            editor.open(str(path))
            self.assertEqual(editor.problems(str(path)), [], path)


unittest.main()
