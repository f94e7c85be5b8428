"""Runs the whole-program tests: every .w and .yeti file under this folder, or those that are named.

A test says what it needs and expects in comments:

    // set N=4               a param's value
    // in x = 1 2 3          data for the host to load
    // expect y = 2 4 6      a symbol's values afterwards; `7*3` stands for `7 7 7`
    // loop tx rx            sockets to bind to one color, which comes back to this PE
    // with check            a word for the compiler
    // status 5              the run's exit status, if it is not 0
    // says TEXT             part of what the run, or a refusal, prints
    v = 1;  // error: TEXT   part of a message about this line; no others may appear
    v = 1;  // warning: TEXT
    // code PATTERN          a regular expression that the optimised listing, with its remarks,
    // code 2 PATTERN        matches (that many times)

Tungsten runs optimised, at opt=0 and as compiled for the debugger. The listing of Yeti is its
disassembly.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


class Failure(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Failure(message)


def values(text):
    parts = [re.fullmatch(r"(.+?)(?:\*(\d+))?", word) for word in text.split()]
    return [part[1] for part in parts for _ in range(int(part[2] or 1))]


class Program:
    levels = ("opt=1", "opt=0", "debug")

    def __init__(self, path):
        self.path, self.text = path, path.read_text("utf-8")
        self.words = ["verify", *self.lines("with")]
        self.loops = [line.split() for line in self.lines("loop")]
        self.messages = [(number, *found.groups())
                         for number, line in enumerate(self.text.split("\n"), 1)
                         if (found := re.search(r"// (error|warning): (.*)", line))]

    def lines(self, keyword):
        return re.findall(rf"^\s*// {keyword} (.*)", self.text, re.M)

    def data(self, keyword):
        pairs = [line.split("=") for line in self.lines(keyword)]
        return [(name.strip(), values(text)) for name, text in pairs]

    def command(self, *words):
        return subprocess.run(words, cwd=self.path.parent, capture_output=True, text=True)

    def check_text(self, done):
        for part in self.lines("says"):
            require(part in done.stdout + done.stderr, f"no {part!r} in:\n{done.stderr}")

    def check_messages(self, printed):
        found = re.findall(r"^[^:\n]*:(\d+):\d+: (error|warning): (.*)", printed, re.M)
        for number, severity, part in self.messages:
            require(any((int(n), s) == (number, severity) and part in text for n, s, text in found),
                    f"no {severity} {part!r} for line {number} in:\n{printed}")
        require(len(found) == len(self.messages), f"unexpected messages:\n{printed}")

    def check_code(self, listing):
        for line in self.lines("code"):
            count, pattern = re.fullmatch(r"(?:(\d+) )?(.*)", line).groups()
            found = len(re.findall(pattern, listing, re.M))
            require(found == int(count) if count else found,
                    f"{found} matches of {pattern!r} in:\n{listing}")

    def listing(self, settings):
        return self.command("carbide", f"source={self.path.name}", "remarks", *self.words, *settings)

    def compile(self):
        """Returns whether there is a program to run."""
        sockets = [f"{name}={{.color={color},.bus=0}}"
                   for color, names in enumerate(self.loops) for name in names]
        done = self.listing([f"set={setting}" for setting in self.lines("set") + sockets])
        refused = any(severity == "error" for _, severity, _ in self.messages)
        require(done.returncode == refused, f"{done.args[0]} exited {done.returncode}:\n{done.stderr}")
        self.check_messages(done.stderr)
        self.check_code(done.stdout)
        if refused:
            require(not self.lines("(?:expect|status)"), "it is refused, so what it expects of a run is never checked")
            self.check_text(done)
        return not refused

    def layout(self):
        colors = [f"let c{k} = color({k})\npe : paint(c{k} [C>C])\n" for k in range(len(self.loops))]
        pairs = [f"{name}:c{k}" for k, names in enumerate(self.loops) for name in names]
        pairs += [setting.replace("=", ":") for setting in self.lines("set")]
        return f"let pe = tile()\n{''.join(colors)}pe : code('{self.path.stem} [{' '.join(pairs)}])\n"

    def run(self, source, level):
        words = [source, *(f"--toolflag={word}" for word in (*self.words, level))]
        words += [f"--in={name}={','.join(data)}" for name, data in self.data("in")]
        words += [f"--print={name}" for name, _ in self.data("expect")]
        done = self.command("tungsten", "run", "--cycles=100000000", *words, *self.options)
        status = int((self.lines("status") or [0])[0])
        require(done.returncode == status, f"{level}: exited {done.returncode}:\n{done.stderr}")
        self.check_text(done)
        for name, data in self.data("expect"):
            require(f"{name} = {' '.join(data)}" in done.stdout.split("\n"),
                    f"{level}: expected {name} = {' '.join(data)}, but got:\n{done.stdout}")

    def check(self):
        require(self.messages or re.search(r"^\s*// (expect|says|code) ", self.text, re.M),
                "it expects nothing")
        if not self.compile():
            return
        with tempfile.NamedTemporaryFile("w", suffix=".paint") as layout:
            source = self.path.name
            self.options = [f"--set={setting}" for setting in self.lines("set")]
            if self.loops:
                print(self.layout(), file=layout, flush=True)
                source, self.options = layout.name, ["--lib=."]
            for level in self.levels:
                self.run(source, level)


class YetiProgram(Program):
    levels = ("opt=1",)

    def listing(self, settings):
        with tempfile.TemporaryDirectory() as folder:
            done = self.command("yetias", f"source={self.path.name}", f"out={folder}/k.o", *settings)
            if not done.returncode:
                done.stdout = self.command("yetias", "disassemble", f"source={folder}/k.o").stdout
            return done


def outcome(path):
    try:
        (YetiProgram if path.suffix == ".yeti" else Program)(path).check()
        return None
    except Failure as failure:
        return f"FAIL {path}: {failure}"


def main():
    paths = [Path(name) for name in sys.argv[1:]]
    paths = paths or sorted(path for path in Path(__file__).parent.rglob("*") if path.suffix in (".w", ".yeti"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [failure for failure in pool.map(outcome, paths) if failure]
    print(*failures, f"{len(paths) - len(failures)} of {len(paths)} programs pass", sep="\n")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
