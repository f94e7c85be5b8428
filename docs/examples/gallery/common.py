"""What the gallery's scripts share."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
HERE = Path(__file__).parent


def noise(*shape: int, seed: int = 1) -> Array:
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def to_tiles(grid: Array, side: int) -> Array:
    """Cuts a square grid for a mesh of side x side PEs, as (y, x, row, column)."""
    return grid.reshape(side, len(grid) // side, side, -1).swapaxes(1, 2)


def from_tiles(tiles: Array, side: int) -> Array:
    cells = round((tiles.size / side**2) ** 0.5)
    return tiles.reshape(side, side, cells, cells).swapaxes(1, 2).reshape(side * cells, -1)


def check(got: Array, wanted: Array, limit: float) -> None:
    """The largest difference, over the largest value, must be within the limit."""
    error = np.abs(got - wanted).max() / np.abs(wanted).max()
    if not error <= limit:
        raise SystemExit(f"the result differs from NumPy's by {error:.1e}, past {limit}")
