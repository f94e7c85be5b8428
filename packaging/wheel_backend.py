"""Lets pip build Scheelite (PEP 517): runs `make install`, and packs the result as a wheel.

pip lays the installation out again under the environment's prefix, so the commands are the real
programs, and find their data as they do anywhere. Only the Python module goes elsewhere.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parent.parent
VERSION = re.findall(r"AC_INIT\(\[\w+\], \[(.*?)\]", (SOURCE / "configure.ac").read_text("utf-8"))[0]
STEM = f"scheelite-{VERSION}"
METADATA = f"""Metadata-Version: 2.1
Name: scheelite
Version: {VERSION}
Summary: An open toolchain for Tungsten, the kernel language of the Cerebras wafer-scale engine
Requires-Python: >=3.9
Requires-Dist: numpy>=1.21
Description-Content-Type: text/markdown

{(SOURCE / "README.md").read_text("utf-8")}""".encode()

NOT_SOURCES = re.compile(r"\.git|autom4te\.cache|build.*|configure|output")
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\.so\.\d+")
OLDEST_GLIBC = 17


def output_of(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True).strip()


class Tree:
    """A copy of the sources, so that no earlier build matters and the checkout is left as it was."""

    def __init__(self, folder: Path) -> None:
        def built(where: str, names: list[str]) -> list[str]:
            return [name for name in names if Path(where) == SOURCE and
                    (NOT_SOURCES.fullmatch(name) or Path(where, name, "pyvenv.cfg").exists())]

        self.folder = shutil.copytree(SOURCE, folder, symlinks=True, ignore=built)
        self.path = f"{folder}/.tools/bin:{os.environ['PATH']}"
        if not (shutil.which("make", path=self.path) and shutil.which("patchelf", path=self.path) and
                self.succeeds("make", "build-tools")):
            print("Making a wheel takes patchelf, and the tools that docs/building.md lists.", flush=True)
            # pip's PYTHONPATH would hide conda's own modules from it.
            self.run("env", "--unset=PYTHONPATH", "sh", "bootstrap", "conda")

    def succeeds(self, *words: str) -> bool:
        return subprocess.call(words, cwd=self.folder, env=dict(os.environ, PATH=self.path)) == 0

    def run(self, *words: str) -> None:
        if not self.succeeds(*words):
            raise SystemExit(f"error: '{' '.join(words)}' failed")

    def patchelf(self, *words: str | Path) -> str:
        return output_of("env", f"PATH={self.path}", "patchelf", *words)


@contextmanager
def scratch_tree() -> Iterator[Tree]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Tree(Path(scratch, "source"))


def loaded_by(program: Path) -> dict[str, Path]:
    """All that it loads, directly or not, apart from glibc."""
    found = re.findall(r"^\s*(\S+) => (.*) \(0x", output_of("ldd", program), re.M)
    return {name: Path(path) for name, path in found if not GLIBC.fullmatch(Path(name).name)}


def carry_libraries(prefix: Path, tree: Tree) -> list[Path]:
    """Copies them to lib/scheelite, and returns all the ELF files.

    Each gets a name of its own, as a Python process may load another GLib or GMP beside ours. MPI
    is not copied: it must be the one that the launcher belongs to.
    """
    library = prefix / "lib/libscheelite.so.0"
    programs = [library, *prefix.glob("bin/*")]
    mpi = prefix / "bin/simfabric-mpi"
    needed = {name: path for program in programs if program != mpi
              for name, path in loaded_by(program).items()}
    renamed = {name: name.replace("lib", "libscheelite-", 1) for name in needed}
    home = prefix / "lib/scheelite"
    home.mkdir()
    copies = [shutil.copyfile(path, home / renamed[name]) for name, path in needed.items()]

    for file in programs + copies:
        folders = ["$ORIGIN/" + os.path.relpath(home, file.parent)]
        if file == mpi:
            folders += tree.patchelf("--print-rpath", file).split()
        # One change at a time: some versions of patchelf damage a file otherwise.
        changes = [["--replace-needed", name, renamed[name]]
                   for name in tree.patchelf("--print-needed", file).split() if name in renamed]
        if file in copies:
            changes.append(["--set-soname", file.name])
        for change in [*changes, ["--set-rpath", ":".join(folders)]]:
            tree.patchelf(*change, file)

    # A wheel holds no links, but the linker reads this as one.
    library.with_suffix("").unlink()
    library.with_suffix("").write_text(f"INPUT({library.name})\n")
    return programs + copies


def platform_tag(elf_files: list[Path]) -> str:
    wanted = [int(minor) for file in elf_files
              for minor in re.findall(rb"\0GLIBC_2\.(\d+)", file.read_bytes())]
    return f"manylinux_2_{max(OLDEST_GLIBC, *wanted)}_{platform.machine()}"


def place_in_wheel(installed: Path) -> str:
    for folder, place in ("share/scheelite/python", ""), ("bin", f"{STEM}.data/scripts/"):
        if installed.is_relative_to(folder):
            return place + str(installed.relative_to(folder))
    return f"{STEM}.data/data/{installed}"


def pack(path: Path, prefix: Path, tag: str) -> None:
    record = ""
    with zipfile.ZipFile(path, "w") as wheel:
        def add(name: str, content: bytes, mode: int = 0o100644) -> str:
            member = zipfile.ZipInfo(name)
            member.external_attr = mode << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            return f"{name},sha256={digest.decode()},{len(content)}\n"

        for file in sorted(filter(Path.is_file, prefix.rglob("*"))):
            record += add(place_in_wheel(file.relative_to(prefix)), file.read_bytes(), file.stat().st_mode)
        about = f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {tag}\n"
        record += add(f"{STEM}.dist-info/METADATA", METADATA)
        record += add(f"{STEM}.dist-info/WHEEL", about.encode())
        add(f"{STEM}.dist-info/RECORD", f"{record}{STEM}.dist-info/RECORD,,\n".encode())


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(METADATA)
    return folder.name


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    with scratch_tree() as tree:
        prefix = tree.folder.with_name("installed")
        tree.run("make", "-j" + output_of("nproc"), "install-strip", f"prefix={prefix}", "DESTDIR=")
        tag = "py3-none-" + platform_tag(carry_libraries(prefix, tree))
        name = f"{STEM}-{tag}.whl"
        pack(Path(wheel_directory, name), prefix, tag)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{STEM}.tar.gz"
    with scratch_tree() as tree:
        tree.run("make", "distdir")
        folder = tree.folder / "build" / STEM
        (folder / "PKG-INFO").write_bytes(METADATA)
        with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
            archive.add(folder, STEM)
    return name
