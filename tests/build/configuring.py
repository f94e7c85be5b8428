"""configure, the Makefile and bootstrap, on a system that lacks things or has old ones."""

import os
import shlex
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, os.path.join(os.environ["SOURCE_ROOT"], "tests", "commands"))
from support import BIN, SOURCE_ROOT, CommandTest  # noqa: E402


class BuildTest(CommandTest):
    """Runs in a folder without spaces, which Automake refuses. Stand-ins for tools go in tools/."""

    def setUp(self):
        super().setUp()
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        os.chdir(scratch.name)
        self.tools = Path("tools").resolve()
        self.env = dict(self.env, PATH=f"{self.tools}:{self.env['PATH']}")

    def stand_in(self, name, script):
        self.write({self.tools / name: f"#!/bin/sh\n{script}\n"})
        (self.tools / name).chmod(0o755)


class Configure(BuildTest):
    def configure(self, pkg_config, *words, **expected):
        """As this build was configured, but with a pkg-config that first runs the given script."""
        self.stand_in("pkg-config", f'{pkg_config}\nexec {shutil.which("pkg-config")} "$@"')
        usual = shlex.split(self.command(BIN.parent / "config.status", "--config").stdout)
        Path("source").symlink_to(SOURCE_ROOT)
        return self.command("source/configure", *usual, "--quiet", "--disable-dependency-tracking",
                            f"PKG_CONFIG={self.tools}/pkg-config", *words, **expected)

    def test_all_that_is_missing_or_too_old_is_told_at_once(self):
        self.stand_in("bison", "echo 'bison (GNU Bison) 3.0.4'")
        done = self.configure("case $2 in glib-2.0) echo 2.56.4; exit;; libzstd) echo 1.10; exit;;"
                              "jansson) exit 1;; esac", status=1, says="./bootstrap demo")
        self.assertEqual([line.strip() for line in done.stderr.splitlines() if "found:" in line],
                         ["bison 3.6 or later (found: 3.0.4)", "glib-2.0 2.68 or later (found: 2.56.4)",
                          "jansson 2.11 or later (found: none)"])

    def test_what_is_installed_after_configure_is_found(self):
        self.configure("case $* in *check*) test -e installed || exit;; esac", "--without-mpi")
        self.command("make", "libunit.a", status=2, says="the tests need the Check library")
        self.write({"installed": ""})
        self.command("make", "test-tools", says="--no-create")
        self.assertRegex(Path("GNUmakefile").read_text(), r"\nCHECK_LIBS = .*-lcheck")
        self.assertNotIn("--no-create", self.command("make", "test-tools").stdout)

    def test_an_mpi_that_was_asked_for_must_work(self):
        self.configure("", "--with-mpi", "MPICC=false", status=1, says="no working mpicc")


class Bootstrap(BuildTest):
    """As a user without sudo, on a system whose packages are all missing."""

    def setUp(self):
        super().setUp()
        for name in "bootstrap", "Makefile", "packaging/conda/environment.yml":
            self.write({name: (SOURCE_ROOT / name).read_bytes()})
        self.stand_in("id", '[ "$1" = -u ] && echo 1000 || echo users')
        self.stand_in("dpkg-query", "exit 1")
        self.stand_in("apt-get", 'echo "apt-get $*" >>log')
        self.stand_in("sudo", '[ "$1" = -n ] && exit 1; echo "sudo $*" >>log')
        self.stand_in("make", 'echo "make $*" >>log; test -L .tools')
        for name in "sh cat cksum cut dirname find grep ln mkdir mv nproc readlink rm sed uname".split():
            (self.tools / name).symlink_to(shutil.which(name))
        self.env = {"PATH": str(self.tools), "HOME": os.getcwd()}

    def test_the_tools_are_fetched_once_by_whichever_conda_there_is(self):
        for conda in "conda", "mamba", "micromamba":
            self.write({"log": ""})
            self.stand_in(conda, f'echo {conda} >>log; grep -q conda-forge "$7" && mkdir "$5"')
            for _ in range(2):
                self.command("sh", "bootstrap", "check")
            self.assertRegex(Path("log").read_text(), rf"^make test-tools\n{conda}\n(make -j\d+ check\n){{2}}$")
            os.remove(".tools")
            shutil.rmtree(".local")

    def test_a_fetch_that_failed_is_not_taken_for_done(self):
        self.stand_in("conda", 'echo conda >>log; mkdir "$5"; exit 1')
        for _ in range(2):
            self.command("sh", "bootstrap", "conda", status=1)
        self.assertEqual(Path("log").read_text(), "conda\nconda\n")

    def test_without_conda_it_says_what_to_do(self):
        self.command("sh", "bootstrap", "demo", status=1, says=["libglib2.0-dev", "install micromamba"])


class Folder(BuildTest):
    def test_only_the_command_line_names_the_build_folder(self):
        self.write({"Makefile": (SOURCE_ROOT / "Makefile").read_bytes()})
        for folder in "build", "other":
            self.write({f"{folder}/GNUmakefile": f"all: ; @echo in {folder}\n", "configure": ""})
        self.env["BUILD"] = "x86_64-conda-linux-gnu"
        self.command("make", says="in build")
        self.command("make", "BUILD=other", says="in other")


if __name__ == "__main__":
    unittest.main()
