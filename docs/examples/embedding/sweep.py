"""Runs lesson 7's kernel both ways, checks each against NumPy, and ranks them."""

from pathlib import Path

import numpy as np
import scheelite

KERNEL = Path(__file__).parent.parent / "7-profile" / "scale.w"


def check(session, params):
    np.testing.assert_allclose(session["x"], 1 / 500, rtol=1e-6)


variants = scheelite.sweep(KERNEL, {"TUNED": [0, 1]}, check=check)
for variant in variants:
    print(variant.params, variant.error or f"{variant.cycles} cycles")
assert all(variant.ok for variant in variants)
print("fastest:", variants[0].params)
