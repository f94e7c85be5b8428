"""The language server, on files of 2,000 lines."""

import statistics
import sys
import time
from pathlib import Path

from harness import HERE, benchmark, check

sys.path.insert(0, str(HERE.parent / "editors"))
from client import Client, uri

STEP = """// Step {0}.
sp old{0}[n=N], new{0}[n=N];
function step{0}(sp rate) -> sp {{
    ∀i ∈ [1, N - 1) {{
        sp change ← old{0}[i - 1] + old{0}[i + 1] - 2.0 * old{0}[i];
        new{0}[i] ← old{0}[i] + rate * change;
    }}
    return new{0}[1];
}}
out[0] ← step{0}(0.25) + out[0];
"""
STEPS = "sp out[1];\n" + "".join(STEP.format(i) for i in range(200))
FILES = {
    "a kernel": ("k.w", "xp param N = 8;\n" + STEPS, "^step199(0"),
    "a kernel with an open param": ("k.w", "xp param N;\n" + STEPS, "^step199(0"),
    "a layout": ("k.paint", "let r0 = tile()\n" + "".join(
        f"let r{i} = rect({i} 0 1 {i % 7 + 1})\nr{i} : name('n{i})\n" for i in range(1, 1000)) + "union(r0 r999)\n",
        "r0 ^r999"),
    "Yeti": ("k.yeti", "".join(
        f"xp v{i}[2];\nat{i}: add16 R0 = R0, {i};\nst16 [v{i}] = R0;\nP0? jnc at{i};\n" for i in range(500)),
        "jnc ^at499"),
}


def median_milliseconds(action):
    times = []
    for _ in range(21):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


@benchmark
def editing():
    for title, (name, text, place) in FILES.items():
        Path(name).write_text(text, "utf-8")
        editor = Client()
        editor.request("initialize", {})
        editor.open(name)
        check(title, [len(editor.problems(name))], [0])

        def edit():
            del editor.diagnostics[uri(name)]
            editor.change(name, text)
            while uri(name) not in editor.diagnostics:
                editor.read()

        diagnostics = median_milliseconds(edit)
        start = time.perf_counter()
        hints = editor.hints(name)
        later = f"  hints {(time.perf_counter() - start) * 1e3:.0f} ms later" if hints else ""
        answers = {method: median_milliseconds(lambda: editor.at(method, name, place))
                   for method in ("definition", "references", "hover", "completion", "documentSymbol")}
        slowest = max(answers, key=answers.get)
        yield title, f"diagnostics {diagnostics:.0f} ms  slowest answer ({slowest}) {answers[slowest]:.0f} ms{later}"
        editor.finish()
        Path(name).unlink()
