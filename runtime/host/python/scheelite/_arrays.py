"""Between NumPy's arrays and the library's numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from ._library import Error


@dataclass(frozen=True)
class Symbol:
    """A symbol's Tungsten type, and the array that holds it on all of its PEs."""

    type: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def _structured(layout: c.Struct) -> np.dtype[Any]:
    members = layout.members[:layout.member_count]
    parts = [described(member.values, member.nested) for member in members]
    return np.dtype({"names": [member.name.decode() for member in members],
                     "formats": [np.dtype((part.dtype, part.shape)) for part in parts],
                     "offsets": [member.offset for member in members], "itemsize": layout.size})


def described(values: c.SymbolInfo, layout: Any) -> Symbol:
    """`layout` points to a struct, whose words are the last axis of the values; or is null."""
    shape = tuple(values.shape[:values.rank])
    if not layout:
        return Symbol(values.type.decode(), np.dtype(values.format.decode()), shape)
    words = layout[0].size // 2
    # A name that covers several lines of the map is flat.
    return Symbol("struct", _structured(layout[0]), shape[:-1] if shape[-1] == words else (values.count // words,))


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(extent for extent in shape if extent != 1)


def _as_array(values: ArrayLike, what: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and any(np.asarray(values.mask).tobytes()):
        raise Error(f"error: {what} cannot take masked values; fill them first")
    try:
        return np.asarray(values)
    except ValueError as error:
        raise Error(f"error: {what} takes an array: {error}") from None


def numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    array = _as_array(values, what)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise Error(f"error: {what} takes numbers of at most 64 bits, not {array.dtype}")
    # NumPy takes any byte but 0 as true.
    return np.asarray(array.view(np.uint8) != 0, np.uint8) if array.dtype.kind == "b" else array


def packed(array: NDArray[Any]) -> tuple[bytes, NDArray[Any]]:
    """Its format, as the library names it, and its numbers in C order and native byte order."""
    if array.dtype.names:
        return b"u2", np.ascontiguousarray(array)
    form = f"{array.dtype.kind}{array.itemsize}"
    return form.encode(), np.ascontiguousarray(array, form)


def _fill(target: NDArray[Any], given: NDArray[Any], what: str) -> None:
    """NumPy would match members by position, and wrap numbers that do not fit."""
    if given.shape != target.shape:
        raise Error(f"error: the values have shape {given.shape}, but {what} has shape {target.shape}")
    if target.dtype.names:
        if set(given.dtype.names or ()) != set(target.dtype.names):
            raise Error(f"error: {what} has the members {target.dtype.names}, not {given.dtype.names}")
        for name in target.dtype.names:
            _fill(target[name], given[name], f"{what}.{name}")
        return
    given = numbers(given, what)
    with np.errstate(all="ignore"):
        target[...] = given
    misfits = np.isinf(target) & np.isfinite(given) if target.dtype.kind == "f" else target != given
    if np.any(misfits):
        raise Error(f"error: {given[misfits].flat[0]} does not fit {what}, whose type is {target.dtype}")


def _widened(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same members, each able to hold what a user may have typed for it."""
    if dtype.names:
        return np.dtype([(name, _widened(dtype[name].base), dtype[name].shape) for name in dtype.names])
    return dtype if dtype.itemsize == 8 else np.dtype(np.float64)


def are_structs(values: Any) -> bool:
    """A structured array, or as NumPy takes them: a tuple for each, in lists."""
    while isinstance(values, list) and values:
        values = values[0]
    return isinstance(values, tuple) or bool(isinstance(values, (np.ndarray, np.void)) and values.dtype.names)


def structs(values: Any, dtype: np.dtype[Any], what: str) -> NDArray[Any]:
    try:
        given = np.array(values, _widened(dtype)) if isinstance(values, (list, tuple)) else _as_array(values, what)
    except (ValueError, TypeError, OverflowError) as error:
        raise Error(f"error: {what} takes a tuple of {dtype.names} for each struct: {error}") from None
    if given.dtype == dtype:
        return given
    array = np.zeros(given.shape, dtype)
    _fill(array, given, what)
    return array
