"""flute.mk, test.mk and test.rc."""

import re
import shutil
import unittest
from pathlib import Path

from support import RELAY, RELAY_LAYOUT, STUCK, STUCK_LAYOUT, CommandTest

MAKEFILE = """include $(FLUTEMK)
include $(TESTMK)
TWICE = $$(( 2 * $(N) ))
PAINTVARS = TWICE
PAINTFLAGS = lib=absent lib=.. arch=$(ARCH)
SIMFLAGS = cycles=5000 $(SIMOPTS)
all: check
clean: cleanup
test: bench-$(MODE).core bench.map
\techo row $(TEST) says "$(WORDS)"
\ttest "$$(miget image=$< map=bench.map symbol=pe.v values)" = $(WANT)
.PRECIOUS: bench.elf-core
"""
ROWS = """# a comment's text is free
good small N=1 WANT=2 WORDS="two words"

good\tlarge N=300 WANT=600
bad N=2 WANT=5"""


class MakeFlow(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"Makefile": MAKEFILE, "test.rc": ROWS,
                    "k.w": "xp param P;\nxp v[n=1];\nv[0] = P;\n",
                    "bench.paint": "name(code(tile() 'k [P:TWICE]) 'pe)\n"})

    def results(self, *words, status=0):
        text = self.command("make", *words, status=status).stdout
        return sorted(re.findall(r"\d:\d\d\.\d\d (PASS|FAIL) (\d+) \[", text))

    def test_a_row_by_label(self):
        self.command("make", "TEST=small", says=" PASS 1 [N=1 WANT=2 WORDS=two words]\n")
        self.assertIn("row small says two words\n", Path("test-small/make-log").read_text())
        for suffix in (".obj", ".map", ".note", ".entry", ".ps", "-listing.json", ".img", ".elf",
                       ".elf-core", "-sim.log", "-sim-err.log", "-sim.core", "_artefacts"):
            self.assertTrue(Path("test-small/bench" + suffix).exists(), suffix)

    def test_tungsten_env_gives_a_command_the_settings(self):
        bare = {name: value for name, value in self.env.items() if name not in ("FLUTEMK", "TESTMK")}
        self.command("tungsten", "env", "make", "--silent", "TEST=small", env=bare, says=" PASS 1 ")
        self.command("tungsten", "env", "sh", "-c", "exit 7", status=7)
        self.command("tungsten", "env", "absent", status=1, says="cannot run absent")

    def test_rows_by_number_shared_label_and_wildcard(self):
        both = [("PASS", "1"), ("PASS", "2")]
        self.assertEqual(self.results("TEST=2"), both[1:])
        self.assertEqual(self.results("TEST=good"), both)
        self.assertEqual(sorted(map(str, Path().glob("test-*"))), ["test-1", "test-2"])
        self.assertEqual(self.results("TEST=sm* large"), both)
        self.command("make", "TEST=smal", status=2, says="did you mean 'small'")
        self.command("make", b"TEST=*\xe9", status=2, says="TEST is not UTF-8")

    def test_a_label_may_hold_what_make_and_the_shell_would_act_on(self):
        self.write({"test.rc": """x\n"it's#1;;%:\\\\" N=1\n""",
                    "Makefile": "include $(TESTMK)\ntest: ; true\n"})
        self.assertEqual(self.results("TEST=it's#1;;%:\\"), [("PASS", "2")])
        self.assertTrue(Path("test-it's#1;;%:\\/make-log").exists())

    def test_a_failure_shows_its_log_and_stops_no_other_row(self):
        self.write({"test.rc": "bad N=2 WANT=5\n" + ROWS})
        for words in ((), ("-j3", "check", "TEST=*")):
            self.assertEqual([result for result, _ in self.results(*words, status=2)],
                             ["FAIL", "FAIL", "PASS", "PASS"])
        self.command("make", "TEST=1", status=2, says=("test-1/make-log", "| row 1 says"))

    def test_rows_run_side_by_side(self):
        self.write({"test.rc": "DO='echo >'\nDO='cat'\n", "Makefile": (
            "include $(TESTMK)\n$(shell test -n '$(TEST_ROW)' || mkfifo pipe)\n"
            "test: ; timeout 60 sh -c '$(DO) ../pipe'\n")})
        self.assertEqual(self.results("-j2"), [("PASS", "1"), ("PASS", "2")])

    def test_the_command_line_overrides_a_row(self):
        self.command("make", "TEST=bad", "WANT=4", says="PASS 3 [N=2 WANT=4]")

    def test_test_rc_as_people_save_it(self):
        self.write({"test.rc": "\ufeff" + ROWS.replace("\n", "\r\n")})
        self.assertEqual(len(self.results("TEST=good")), 2)
        for text, cause in (("a\u00a0N=1", "no-break space"), ("a N=\u22121", "typographic minus"),
                            (ROWS.encode("utf-16"), "UTF-8"), ("a N='1", "left open"),
                            ("../up N=1", "neither a label"), ("a N= 1", "after a setting")):
            self.write({"test.rc": text})
            self.command("make", status=2, says=("test.rc:1:", cause))
        self.command("make", "clean")

    def test_an_edit_is_never_missed(self):
        self.results("TEST=small")
        self.command("make", "test")
        self.assertNotIn("paint", self.command("make", "test").stdout)
        self.command("make", "test", "N=3", "WANT=6")
        self.command("make", "test", "N=3", "WANT=6", "SIMOPTS=timing=fast", says="timing=fast")
        self.write({"k.w": "xp param P;\nxp v[n=1];\nv[0] = P + 1;\n"})
        self.command("make", "test", "N=3", "WANT=7")

    def test_an_edit_is_seen_in_any_folder(self):
        self.write({"bench.paint": 'include "far away/part.paint"\n', "far away/part.paint":
                    "name(code(tile() 'k [P:TWICE]) 'pe)\n", "old": "name(code(tile() 'k [P:9]) 'pe)\n"})
        self.command("make", "test")
        self.assertNotIn("paint", self.command("make", "test").stdout)
        Path("old").rename("far away/part.paint")
        self.command("make", "test", "WANT=9")
        Path("far away/part.paint").unlink()
        self.command("make", "test", "WANT=9", status=2, says="part.paint")

    def test_a_changed_host_stream_repeats_the_run(self):
        self.write({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT})
        words = ("make", "bench-sim.core", "SIMOPTS=feed='0,0,L,0:an input' collect=0,0,R,1:out")
        for size in (4, 8):
            self.write({"an input": bytes(size)})
            self.command(*words)
            self.assertEqual(Path("out").read_bytes(), bytes(size))
        self.assertNotIn("simfabric", self.command(*words).stdout)

    def test_a_step_that_failed_halfway_is_repeated(self):
        self.write({"Makefile": MAKEFILE + "%.img: %.obj\n\tcp $< $@\n\ttest -f data\n"})
        for _ in range(2):
            self.command("make", "test", status=2, says="test -f data")

    def test_a_run_that_was_killed_is_repeated(self):
        self.write({"simulate": "[ -f spared ] || kill -KILL $PPID\nexec simfabric $*\n"})
        words = ("make", "bench-sim.log", "SIMFABRIC=sh simulate")
        self.command(*words, status=2)
        self.write({"spared": ""})
        self.command(*words, says="simulate elf=")
        self.assertIn("cycles=", Path("bench-sim.log").read_text())

    def test_a_row_passes_only_by_running_its_test(self):
        self.write({"Makefile": "include $(TESTMK)\ntest: ; false\n", "test.rc": "a X='\\'\n"})
        failed = [("FAIL", "1")]
        self.assertEqual(self.results("-i"), failed)
        self.assertEqual(self.results("-t"), [])
        self.write({"test/data": ""})
        self.assertEqual(self.results(status=2), failed)
        self.write({"Makefile": "include $(TESTMK)\ntest: made\nmade: ; false\n", "test-a/made": ""})
        self.assertEqual(self.results("TEST=a", status=2), failed)

    def test_an_earlier_pass_does_not_count_when_no_row_is_run(self):
        self.results("TEST=small")
        self.write({"Makefile": f"{MAKEFILE}check: export PATH := {self.env['PATH']}\n"})
        self.command(shutil.which("make"), "check", "TEST=small", "SHELL=/bin/sh", status=2,
                     says="no row was run", env=dict(self.env, PATH="/nowhere"))

    def test_a_row_takes_nothing_that_was_built_outside_it(self):
        self.command("make", "test")
        self.assertEqual(self.results("TEST=large"), [("PASS", "2")])

    def test_the_core_of_a_bad_run_never_passes(self):
        self.write({"stuck.w": STUCK, "bench.paint": STUCK_LAYOUT})
        for _ in range(2):
            self.command("make", "test", "WANT=5", status=2, says="stuck.w:3")
            self.assertTrue(Path("bench.elf-core").exists())

    def test_cleaning_takes_only_what_rows_made(self):
        self.write({"test-data/mine": "", "test-small/mine": ""})
        self.results("TEST=small large")
        self.command("make", "-n", "TEST=large")
        self.assertTrue(Path("test-large/bench-sim.core").exists())
        self.command("make", "clean")
        self.assert_files("Makefile", "test.rc", "k.w", "bench.paint", "test-data", "test-small")
        self.assertTrue(Path("test-small/mine").exists())

    def test_subprojects_are_checked_as_well_as_rows(self):
        self.write({"it's a/Makefile": "include $(TESTMK)\ntest: ; false\n",
                    "test-b/Makefile": "include $(TESTMK)\ntest: ; true\n"})
        self.command("make", "check", status=2,
                     says=("it's a : Command exited", "test-b : 0:", "FAIL 3"))
        self.write({"it's a/Makefile": "include $(TESTMK)\ntest: ; true\n",
                    "it's a/test.rc": "far\n",
                    "test-b/test.rc": "far\nsmall\n"})
        self.assertEqual(len(self.results("-j2", status=2)), 6)
        self.assertEqual(self.results("TEST=small"), [("PASS", "1"), ("PASS", "2")])
        self.assertEqual(self.results("TEST=bad", status=2), [("FAIL", "3")])
        self.assertEqual(self.results("TEST=far"), [("PASS", "1")] * 2)
        self.command("make", "TEST=nowhere", status=2, says="has that label")
        self.assertEqual(self.results("-n"), [])
        self.command("make", "clean")
        self.assertEqual(list(Path().glob("**/make-log")), [])

    def test_without_test_rc_a_rule_for_test_is_a_row(self):
        Path("test.rc").unlink()
        self.write({"test/Makefile": "include $(TESTMK)\ntest: ; true\n",
                    "Makefile": "include $(TESTMK)\n"})
        self.assertEqual(self.results(), [("PASS", "1")])
        self.write({"Makefile": "include $(TESTMK)\ntest: ; false\n"})
        self.assertEqual(self.results(status=2), [("FAIL", "1"), ("PASS", "1")])

    def test_a_source_is_followed_through_links_and_folders(self):
        self.write({"bench.paint": "include \"config/size.paint\"\n"
                                   "name(code(tile() \"far/k\" [P:S]) 'pe)\n",
                    "far/k.w": "import m;\nxp param P;\nxp v[n=1];\nv[0] = P + M;\n",
                    "shelf/m.w": "xp const M = 0;\n", "hundred.w.kept": "xp const M = 100;\n",
                    **{f"{size}/size.paint": f"let S = {size}\n" for size in (1, 2, 3, 4)}})
        for change, want in (("ln -s ../1 shelf/config", 1), ("ln -sfn ../2 shelf/config", 2),
                             ("mv 2 old; mv 3 2", 3), ("mv 4 config", 4),
                             ("mv hundred.w.kept far/m.w", 104)):
            self.command("sh", "-c", change)
            words = ("make", "test", f"WANT={want}", "PAINTFLAGS=lib=shelf")
            self.command(*words)
            self.assertNotIn("paint", self.command(*words).stdout)

    def test_a_simulation_does_not_pass_for_another_mode(self):
        self.write({"Makefile": MAKEFILE.replace("$(MODE)", "sim")})
        self.command("make", "test")
        for words in (("test", "MODE=hw"), ("TEST=small", "MODE=prism")):
            self.command("make", *words, status=2, says=f"{words[1]} is not supported")
        self.command("make", "bench.img", "MODE=hw")
        self.command("make", "test", "MODE=3", "PAINTVARS=TWICE MODE")
        self.write({"Makefile": MAKEFILE + "%.sim-inputs: override MODE = sim\n"})
        self.command("make", "bench-sim.core", "MODE=hw")


if __name__ == "__main__":
    unittest.main()
