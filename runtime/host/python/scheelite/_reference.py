"""A kernel as C, which says what the variants of a sweep should compute."""

from __future__ import annotations

import io
import os
import re
import shlex
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from ._library import Error, command
from ._session import Session, setting

# It runs as a process of its own, since a fault aborts. With no argument it lists the arrays. Else
# it loads those that have a 1 in its argument, runs the kernel, and writes the same ones out.
_DRIVER = r"""
#include "kernel.c"
bool k_send_wavelet(int socket, uint32_t bits) { return false; }
bool k_receive_wavelet(int socket, uint32_t *bits) { return false; }
int main(int count, char **words) {
    for (int i = 0; k_array_table[i].name; i++)
        if (count == 1)
            printf("%s %zu\n", k_array_table[i].name, k_array_table[i].bytes);
        else if (words[1][i] == '1' && k_array_table[i].bytes &&
                 !fread(k_array_table[i].data, k_array_table[i].bytes, 1, stdin))
            return 1;
    if (count == 1) return 0;
    if (k_run() == 1) {
        fputs("error: the reference waits for a socket, and nothing is connected to it", stderr);
        return 1;
    }
    for (int i = 0; k_array_table[i].name; i++)
        if (words[1][i] == '1') fwrite(k_array_table[i].data, 1, k_array_table[i].bytes, stdout);
}
"""


def _run(*words: str | Path, given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(words, input=given, capture_output=True, check=False)
    except OSError as error:
        raise Error(f"error: cannot run {words[0]}: {error.strerror}") from None
    if done.returncode:
        raise Error(done.stderr.decode(errors="replace").strip()
                    or f"error: {Path(words[0]).name} ended with status {done.returncode}")
    return done.stdout


def _difference(name: str, got: NDArray[Any], wanted: NDArray[Any]) -> str | None:
    """Any NaN will do for a NaN."""
    bits = f"u{got.itemsize}"
    differs = (got.view(bits) != wanted.view(bits)) & ((got == got) | (wanted == wanted))
    if not differs.any():
        return None
    first = tuple(np.argwhere(differs)[0])
    return (f"{name}{''.join(f'[{i}]' for i in first)} is {got[first]!s}, but {wanted[first]!s} in "
            f"the reference; {np.count_nonzero(differs)} of {got.size} values differ")


@dataclass(frozen=True)
class Comparison:
    session: Session
    program: Path
    flags: str
    inputs: Mapping[str, NDArray[Any]]

    def difference(self) -> str | None:
        """Runs the reference, once the session has run. None if the two agree."""
        given = b"".join(values.tobytes() for values in self.inputs.values())
        results = io.BytesIO(_run(self.program, self.flags, given=given))
        for name in self.inputs:
            got = self.session[name]
            if got.dtype.names:
                got = got[..., None].view(np.uint16)
            wanted = np.frombuffer(results.read(got.nbytes), got.dtype).reshape(got.shape)
            if difference := _difference(name, got, wanted):
                return difference
        return None


class Reference:
    """Builds the C once for each set of the parameters that the kernel has. Threads may share it."""

    def __init__(self, path: str | os.PathLike[str], lib: Iterable[str | os.PathLike[str]]) -> None:
        self._words = [f"source={os.fspath(path)}", *(f"libpath={os.fspath(each)}" for each in lib)]
        self._folder = tempfile.TemporaryDirectory(prefix="scheelite-")
        self._programs: dict[bytes, Path] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._folder.cleanup()

    def _translate(self, settings: list[str]) -> bytes:
        try:
            return _run(command("carbide"), *self._words, "emit=c", "prefix=k",
                        *(f"set={each}" for each in settings))
        except Error as error:
            foreign = re.findall(r"has no parameter or socket '(.*)'", str(error))
            own = [each for each in settings if each.partition("=")[0] not in foreign]
            if own == settings:
                raise
        return self._translate(own)

    def _build(self, settings: list[str]) -> Path:
        text = self._translate(settings)
        with self._lock:
            if text not in self._programs:
                folder = Path(tempfile.mkdtemp(dir=self._folder.name))
                (folder / "kernel.c").write_bytes(text)
                (folder / "driver.c").write_text(_DRIVER)
                _run(*shlex.split(os.environ.get("CC") or "cc"), "-std=c11", "-O1",
                     folder / "driver.c", "-o", folder / "reference", "-lm")
                self._programs[text] = folder / "reference"
            return self._programs[text]

    def begin(self, params: Mapping[str, Any], session: Session) -> Comparison:
        """Takes the session's inputs, before it runs."""
        program = self._build([setting(name, value) for name, value in params.items()])
        symbols = session.symbols
        inputs: dict[str, NDArray[Any]] = {}
        flags = ""
        for line in _run(program).decode().splitlines():
            name, size = line.split(" ")
            # A descriptor's bits are not the machine's.
            found = [each for each in symbols
                     if each.rpartition(".")[2] == name and symbols[each].type != "u64"]
            if len(found) > 1:
                raise Error(f"error: the reference's {name} could be any of {', '.join(found)}")
            for each in found:
                inputs[each] = session[each]
                if inputs[each].nbytes != int(size):
                    raise Error(f"error: {each} has {inputs[each].nbytes} bytes, but the reference's "
                                f"{name} has {size}; rename one if they are not the same array")
            flags += str(len(found))
        if not inputs:
            raise Error("error: the variant and the reference have no array of the same name")
        return Comparison(session, program, flags, inputs)
