"""Usage: run.py [WORD]...   Runs the benchmarks whose names hold a word; all of them by default."""

import importlib
import os
import sys
import tempfile

from harness import BENCHMARKS

for module in ("one_pe", "meshes", "gallery", "commands", "editing"):
    importlib.import_module(module)

for function in BENCHMARKS:
    if sys.argv[1:] and not any(word in function.__name__ for word in sys.argv[1:]):
        continue
    print(function.__name__.replace("_", " "))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, figure in function():
            print(f"  {name:<34}{figure}", flush=True)
