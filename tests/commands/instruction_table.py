"""lib/machine/isa.def: what a change to it may not do, and what of it has been stored."""

import os
import random
import re
import shlex
import unittest

from support import SOURCE_ROOT, CommandTest

TABLE = (SOURCE_ROOT / "lib/machine/isa.def").read_text()
ROW = re.compile(r"^[A-Z]+\(\w+, \d+, .*", re.M)
SAMPLES = SOURCE_ROOT / "tests/samples"

PRINT_TABLE = """#include "lib/machine/isa.c"
#include <stdio.h>
int main(void) {
    for (int i = 0; i < OPCODE_COUNT; i++) puts(opcode_info[i].mnemonic);
}
"""


def instructions(text):
    return re.findall(r"^    (.*);", text, re.M)


STORED = instructions((SAMPLES / "opcodes.yeti").read_text())[:-1]


class Table(CommandTest):
    def compile(self, changed_files, *words, **checks):
        """With these files in place of the tree's."""
        self.write(changed_files)
        return self.command(*shlex.split(os.environ["CC"]), "-std=gnu11", "-D_GNU_SOURCE", "-I.", f"-I{SOURCE_ROOT}",
                            *shlex.split(os.environ["DEPS_CFLAGS"]), *words, **checks)

    def disassembled(self, sample):
        return instructions(self.command("yetias", "disassemble", f"source={SAMPLES / sample}").stdout)[:-1]

    def test_stored_opcodes_are_the_same_instructions(self):
        self.assertEqual(self.disassembled("opcodes-2.o"), STORED)
        self.assertEqual(self.disassembled("opcodes-1.o"), STORED[:144])

    def test_the_order_of_the_rows_changes_no_opcode(self):
        rows = ROW.findall(TABLE)
        random.Random(1).shuffle(rows)
        shuffled = ROW.sub(lambda _: rows.pop(), TABLE)
        self.assertNotEqual(shuffled, TABLE)
        self.compile({"lib/machine/isa.def": shuffled, "table.c": PRINT_TABLE}, "table.c", "-o", "table", "-lm")
        self.assertEqual(self.command("./table").stdout.split()[:len(STORED)], [line.split()[0] for line in STORED])

    def test_a_new_row_must_take_the_next_opcode(self):
        count = len(ROW.findall(TABLE))
        for number, status in ((count, 0), (count - 1, 1), (count + 1, 1)):
            row = f'CONTROL(IDLE, {number}, "idle", NONE, NONE, NONE, NONE, 2, NOTHING, "wait")\n'
            self.compile({"lib/machine/isa.def": TABLE.replace("\n#undef", f"\n{row}#undef", 1)},
                         "-fsyntax-only", SOURCE_ROOT / "lib/machine/isa.c", status=status)

    def test_an_effect_that_a_simulator_forgets_fails_the_build(self):
        header = (SOURCE_ROOT / "lib/machine/isa.h").read_text()
        for effect in ("EFFECT_FLIP", "DSR_SET_STRIDE", "SCHEDULE_FINISH"):
            changed = {"lib/machine/isa.h": header.replace(f"    {effect},", f"    {effect}, FORGOTTEN,")}
            for folder in ("runtime/machine", "tests/machine/reference"):
                paths = [path for path in (SOURCE_ROOT / folder).rglob("*.c") if f"case {effect}:" in path.read_text()]
                self.assertTrue(paths, f"nothing in {folder} carries out {effect}")
                for path in paths:
                    failed = self.compile(changed, "-fsyntax-only", path, status=1)
                    self.assertRegex(failed.stderr, "error: .*FORGOTTEN")


if __name__ == "__main__":
    unittest.main()
