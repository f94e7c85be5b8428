"""The editor grammars give sample text the right scopes.

Python's regular expressions stand in for TextMate's; the grammars keep to what both have.
"""

import json
import os
import re
from pathlib import Path

FOLDER = Path(os.environ["SOURCE_ROOT"]) / "lib/share/syntaxes"

SAMPLES = [
    ("tungsten",
        "function f(sp in[]) { ∀i in [0, N) q² <+- u.sp * 0.5:sp + (v x>> 1); reset = 1; } // if",
        {"f(": "entity.name.function", "∀": "keyword.control", "in[": "variable.other",
         "in [": "keyword.control", "q²": "variable.other", "<+-": "keyword.operator",
         "sp in": "storage.type", "sp *": "variable.other.member", "0.5:sp": "constant.numeric",
         "x>>": "keyword.operator", "reset": "variable.other", "// if": "comment.line"}),
    ("paint",
        "let r = code(tile() 'k [X:0]) r : paint(c [L|LXC; R>L]) (* let *)",
        {"let r": "keyword.control", "code": "support.function", "'k": "constant.other.symbol",
         "0": "constant.numeric", "[L|": "constant.other.route", "(* let": "comment.block"}),
    ("yeti",
        "xp v[4]; task main id(8) { top: !P0? add16 R1 = [T00], 0x2; } //@k.w:1",
        {"xp": "storage.type", "main": "entity.name.function", "P0": "variable.language",
         " add16": "keyword.other.instruction", "T00": "variable.language",
         "0x2": "constant.numeric", "//@": "comment.line"}),
    ("tungsten",
        "k in [at[i], at[i + 1]) j in [f(a[b[0]], 1), 4) v = in[min(j, k)] + in [k], w;",
        {"in [at": "keyword.control", "in [f": "keyword.control", "in[min": "variable.other",
         "in [k": "variable.other"}),
    ("paint",
        "(* a (* b (* c *) *) let d *) let e",
        {"let d": "comment.block", "let e": "keyword.control"}),
]


def scopes(grammar, line):
    """The scope of each character. The earliest match wins, then the first rule."""
    found, at, open_rules = {}, 0, [grammar]
    while True:
        outer = open_rules[-1]
        rules = [grammar["repository"][rule["include"][1:]] if "include" in rule else rule
                 for rule in outer.get("patterns", [])]
        tried = [(outer["end"], None)] if "end" in outer else []
        tried += [(rule.get("match") or rule["begin"], rule) for rule in rules]
        matches = [(match, rule) for regex, rule in tried if (match := re.compile(regex).search(line, at))]
        if not matches:
            return found
        match, rule = min(matches, key=lambda pair: pair[0].start())
        if "end" in outer:
            found.update(dict.fromkeys(range(at, match.end()), outer["name"]))
        for group, capture in rule.get("captures", {0: rule}).items() if rule else ():
            found.update(dict.fromkeys(range(*match.span(int(group))), capture["name"]))
        if not rule:
            open_rules.pop()
        elif "begin" in rule:
            open_rules.append(rule)
        at = match.end()


# The grammars are found as the VS Code extension finds them.
extension = json.loads((FOLDER / "package.json").read_text("utf-8"))
grammars = {}
for entry in extension["contributes"]["grammars"]:
    grammars[entry["language"]] = json.loads((FOLDER / entry["path"]).read_text("utf-8"))
    assert grammars[entry["language"]]["scopeName"] == entry["scopeName"]
for entry in extension["contributes"]["languages"]:
    assert json.loads((FOLDER / entry["configuration"]).read_text("utf-8"))["comments"]
    assert entry["extensions"] == ["." + suffix for suffix in grammars[entry["id"]]["fileTypes"]]

for language, line, expected in SAMPLES:
    found = scopes(grammars[language], line)
    for text, scope in expected.items():
        got = found.get(line.index(text), "")
        assert got.startswith(scope), f"{language}: {text!r} is {got!r}, not {scope}"
