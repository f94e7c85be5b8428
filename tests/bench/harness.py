"""Builds, times and checks programs through the commands, as a user would."""

import re
import subprocess
import time
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
NATIVE = ["-O3", "-march=native", "-ffp-contract=off"]
DTYPES = {"xp": "<i2", "u16": "<u2", "s32": "<i4", "u32": "<u4", "hp": "<f2", "ep": "<f4", "sp": "<f4"}
BENCHMARKS = []


def benchmark(function):
    """Registers a generator of (name, figure) rows."""
    BENCHMARKS.append(function)
    return function


def run(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{words[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def race(*commands, rounds=3):
    """The best wall time of each command, with the commands run in turn."""
    best = [float("inf")] * len(commands)
    for _ in range(rounds):
        for index, words in enumerate(commands):
            start = time.perf_counter()
            run(*words)
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def paint_command(layout, **settings):
    return ["paint", f"source={layout}", f"lib={HERE / 'programs'}", "image=image", "map=map",
            *(f"set={name}={value}" for name, value in settings.items())]


def paint(program, **settings):
    run(*paint_command(HERE / "programs" / f"{program}.paint", **settings))


def place(source):
    """Puts a kernel on one PE."""
    Path("k.w").write_text(source)
    Path("k.paint").write_text("code(tile() 'k)")
    run(*paint_command("k.paint"))


def put_command(symbol, *terms):
    return ["miset", "image=image", "out=image", "map=map", f"symbol={symbol}", "data=in.bin", *terms]


def put(symbol, values, *terms):
    values.tofile("in.bin")
    run(*put_command(symbol, *terms))


def get_command(symbol, *terms):
    return ["miget", "image=core", "map=map", f"symbol={symbol}", "data=out.bin", *terms]


def get(symbol, kind, *terms):
    run(*get_command(symbol, *terms))
    return np.fromfile("out.bin", DTYPES[kind])


def simulation(*terms):
    return ["simfabric", "elf=image", "core=core", *terms]


def pe_cycles():
    """Of the last simulation."""
    stats = Path("sim_stats.json").read_text()
    cycles, pes = (int(re.search(rf'"{key}": *(\d+)', stats)[1])
                   for key in ("cycle_count", "simulated_tile_count"))
    return cycles * pes


def check(name, got, wanted):
    if np.asarray(got).tobytes() != np.asarray(wanted, np.asarray(got).dtype).tobytes():
        raise SystemExit(f"{name}: the answer is wrong")
