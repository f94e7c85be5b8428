"""Each example in the tables of docs/loops.md gets the remark that stands beside it."""

import re
import sys
from pathlib import Path

from kernels import Bench

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/loops.md").read_text("utf-8")
ROWS = re.findall(r"^\| ([a-z ]+) \| `(.*;.*?)` \|", PAGE, re.M)


def faults():
    declarations = re.search(r"arrays:\n\n```tungsten\n(.*?)```", PAGE, re.S)[1]
    with Bench("") as bench:
        for words, example in ROWS:
            (bench.folder / "k.w").write_text(f"{declarations}{example}\nsp kept[1] = {{s + (sp)at}};\n")
            listing = bench.command("carbide", "source=k.w", "remarks", "out=/dev/stdout").stdout
            said = re.findall(r"this nest is rewritten: ([^;\n]*)", listing)
            if not any(words in each.split(", ") for each in said):
                yield f"not {words}, but {said}: {example}"
    names = (ROOT / "compiler/tungsten/loops/search.h").read_text("utf-8")
    for words in re.findall(r'X\(\w+, "(.*)"\)', names):
        if words not in PAGE:
            yield f"the page leaves out: {words}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or int(len(ROWS) < 20))
