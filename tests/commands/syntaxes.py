"""The editor grammars give sample text the right scopes.

Python's regular expressions stand in for TextMate's; the grammars keep to what both have.
"""

import json
import os
import re
from pathlib import Path

FOLDER = Path(os.environ["SOURCE_ROOT"]) / "lib/syntaxes"

SAMPLES = {
    "tungsten": (
        "function f(sp in[]) { ∀i in [0, N) q² <+- u.sp * 0.5:sp + (v x>> 1); reset = 1; } // if",
        {"f(": "entity.name.function", "∀": "keyword.control", "in[": "variable.other",
         "in [": "keyword.control", "q²": "variable.other", "<+-": "keyword.operator",
         "sp in": "storage.type", "sp *": "variable.other.member", "0.5:sp": "constant.numeric",
         "x>>": "keyword.operator", "reset": "variable.other", "// if": "comment.line"}),
    "paint": (
        "let r = code(tile() 'k [X:0]) r : paint(c [L|LXC; R>L]) (* let *)",
        {"let r": "keyword.control", "code": "support.function", "'k": "constant.other.symbol",
         "0": "constant.numeric", "[L|": "constant.other.route", "(* let": "comment.block"}),
    "yeti": (
        "xp v[4]; task main id(8) { top: !P0? add16 R1 = [T00], 0x2; } //@k.w:1",
        {"xp": "storage.type", "main": "entity.name.function", "P0": "variable.language",
         " add16": "keyword.other.instruction", "T00": "variable.language",
         "0x2": "constant.numeric", "//@": "comment.line"}),
}


def scopes(patterns, line):
    """The scope of each token, by where it starts. The earliest match wins, then the first rule."""
    rules = [(re.compile(rule.get("match") or f"{rule['begin']}.*?{rule['end']}"), rule)
             for rule in patterns]
    found, at = {}, 0
    while matches := [(match, rule) for regex, rule in rules if (match := regex.search(line, at))]:
        match, rule = min(matches, key=lambda pair: pair[0].start())
        for group, capture in rule.get("captures", {0: rule}).items():
            found[match.start(int(group))] = capture["name"]
        at = match.end()
    return found


for language, (line, expected) in SAMPLES.items():
    grammar = json.loads((FOLDER / f"{language}.tmLanguage.json").read_text("utf-8"))
    found = scopes(grammar["patterns"], line)
    for text, scope in expected.items():
        got = found.get(line.index(text), "")
        assert got.startswith(scope), f"{language}: {text!r} is {got!r}, not {scope}"
