"""One built program and its machine."""

from __future__ import annotations

import itertools
import os
import warnings
from ctypes import POINTER, c_size_t, c_uint32
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, Literal, Mapping, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _library as c
from ._handle import Handle
from ._library import Error, library

Path = Union[str, "os.PathLike[str]"]


@dataclass(frozen=True)
class Symbol:
    """A symbol's Tungsten type, and the array that holds it on all of its PEs."""

    type: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Outcome:
    """The cycles since reset, whether the program is done, and what simfabric would report."""

    cycles: int
    finished: bool
    messages: str


def _numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise Error(f"error: {what} cannot take masked values; fill them first")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise Error(f"error: {what} takes an array: {error}") from None
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise Error(f"error: {what} takes numbers of at most 64 bits, not {array.dtype}")
    # NumPy takes any byte but 0 as true.
    return np.asarray(array.view(np.uint8) != 0, np.uint8) if array.dtype.kind == "b" else array


def _packed(array: NDArray[Any]) -> tuple[bytes, NDArray[Any]]:
    """Its format, as the library names it, and its numbers in C order and native byte order."""
    form = f"{array.dtype.kind}{array.itemsize}"
    return form.encode(), np.ascontiguousarray(array, form)


def setting(name: str, value: Any) -> str:
    return f"{name}={int(value) if isinstance(value, (bool, np.bool_)) else value}"


def folders(lib: Path | Iterable[Path]) -> Iterable[Path]:
    return [lib] if isinstance(lib, (str, os.PathLike)) else lib


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(extent for extent in shape if extent != 1)


class Session:
    """Builds a .w, .yeti or .paint file, or opens an image or core.

    Each further keyword sets a param, or a global of the layout. One whose name is taken by an
    option can be given in the mapping `params`. Threads that share a session take turns.
    """

    def __init__(self, path: Path, params: Mapping[str, Any] | None = None, /, *,
                 timing: str | None = None, threads: int = 0, check: bool | Literal["nan"] = False,
                 lib: Path | Iterable[Path] = (), **more: Any) -> None:
        if timing not in (None, "fast", "exact"):
            raise Error(f"error: timing={timing!r}: expected 'fast' or 'exact'")
        for name in more.keys() & (params or {}):
            raise Error(f"error: {name} is given both in the mapping and as a keyword")
        settings = itertools.starmap(setting, {**(params or {}), **more}.items())
        checks = ["check", "check-nan"] if check == "nan" else ["check"] if check else []
        options = c.Options(c.string_list(settings), c.string_list(folders(lib)),
                            c.string_list(checks), c.whole(threads, "threads"))
        self._handle = Handle()
        messages = self._handle.call(library.scheelite_load, c.string(path), options)
        if messages:
            warnings.warn(messages, stacklevel=2)

    def close(self) -> None:
        """Stops any run, and frees the machine. Arrays that were read from it stay valid."""
        self._handle.close()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def grid(self) -> tuple[int, int]:
        """The mesh's width and height."""
        width, height = c_uint32(), c_uint32()
        with self._handle.held() as address:
            library.scheelite_grid(address, width, height)
        return width.value, height.value

    def _kernel(self, index: int) -> c.Kernel:
        """Its text is only lent."""
        kernel = c.Kernel()
        self._handle.call(library.scheelite_kernel, index, kernel)
        return kernel

    def _kernels(self, address: int) -> Iterable[c.Kernel]:
        return map(self._kernel, range(library.scheelite_kernel_count(address)))

    def free_words(self, x: int | None = None, y: int = 0) -> int:
        """The unused words of memory on PE (x, y), or by default on the fullest PE."""
        with self._handle.held() as address:
            if x is None:
                return int(min((kernel.free_words for kernel in self._kernels(address)), default=0))
            index = library.scheelite_kernel_at(address, c.whole(x, "x"), c.whole(y, "y"))
            if index < 0:
                raise Error(f"error: PE ({x}, {y}) has no kernel")
            return int(self._kernel(index).free_words)

    @property
    def listing(self) -> str:
        """The Yeti of each distinct kernel, one after another."""
        with self._handle.held() as address:
            return "\n".join(kernel.listing.decode() for kernel in self._kernels(address))

    def _names(self) -> list[str]:
        with self._handle.held() as address:
            names = library.scheelite_symbol_names(address)
            return [name.decode() for name in itertools.takewhile(bool, names)]

    def _symbol(self, name: str) -> Symbol:
        info = c.SymbolInfo()
        self._handle.call(library.scheelite_symbol, c.string(name), info)
        return Symbol(info.type.decode(), np.dtype(info.format.decode()),
                      tuple(info.shape[:info.rank]))

    @property
    def symbols(self) -> dict[str, Symbol]:
        """Every symbol of the map, by name."""
        return {name: self._symbol(name) for name in self._names()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A copy of the symbol's values: the PEs' dimensions first, then the array's."""
        symbol = self._symbol(name)
        array = np.empty(symbol.shape, symbol.dtype)
        self._handle.call(library.scheelite_read, c.string(name), array.ctypes.data, array.nbytes)
        return array

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Takes an array of the symbol's shape, the same values flat, or one number for all."""
        shape, array = self._symbol(name).shape, _numbers(values, name)
        if array.ndim == 0:
            array = np.broadcast_to(array, shape)
        # Any other shape of the right size is more likely transposed than meant.
        if _squeezed(array.shape) not in (_squeezed(shape), (np.prod(shape),)):
            raise Error(f"error: the values have shape {array.shape}, but {name} has shape {shape}")
        form, array = _packed(array)
        self._handle.call(library.scheelite_write, c.string(name), form, array.ctypes.data,
                          array.nbytes)

    def run(self, cycles: int | None = None, *, allow_deadlock: bool = False) -> Outcome:
        """Runs, or runs on, for at most `cycles` more. A fault or a deadlock raises Error, as do
        inputs that were written after the program had finished."""
        cap = c.NO_CAP if cycles is None else c.whole(cycles, "cycles", c.NO_CAP)
        ended = c.Ended()
        messages = self._handle.interruptibly(
            lambda: self._handle.call(library.scheelite_run, cap, ended))
        if ended.ending == c.FAULT or (ended.ending == c.DEADLOCK and not allow_deadlock):
            raise Error(messages)
        return Outcome(ended.cycles, ended.ending == c.FINISHED, messages)

    def interrupt(self) -> None:
        """Stops the current run soon, or else the next. Any thread may call this."""
        self._handle.interrupt()

    def save(self, path: Path) -> None:
        """Writes a core, which Session, simfabric and `tungsten debug` can open."""
        self._handle.call(library.scheelite_save, c.string(path))

    def stream(self, x: int, y: int, side: str, color: int, dtype: DTypeLike = np.uint32) -> Stream:
        """Connects to a color of the port L, R, U or D of a PE at the fabric's edge."""
        letter = side.encode() if len(side.encode()) == 1 else b"?"
        port = c.Port(c.whole(x, "x"), c.whole(y, "y"), letter, c.whole(color, "color"))
        return Stream(self._handle, port, np.dtype(dtype))


_WAVELET_TYPES = {np.dtype(form): name for form, name in (
    ("i2", b"s16"), ("u2", b"u16"), ("f2", b"hp"), ("i4", b"s32"), ("u4", b"u32"), ("f4", b"sp"))}


class Stream:
    """A host stream, which carries one 16-bit or 32-bit value in each wavelet."""

    def __init__(self, handle: Handle, port: c.Port, dtype: np.dtype[Any]) -> None:
        if dtype not in _WAVELET_TYPES:
            raise Error(f"error: a wavelet carries 16 or 32 bits, not {dtype}")
        self._handle, self._port, self.dtype = handle, port, dtype
        handle.call(library.scheelite_listen, port)

    def write(self, values: ArrayLike) -> None:
        """Queues values, which enter the fabric as it runs."""
        form, array = _packed(_numbers(values, "a stream"))
        self._handle.call(library.scheelite_feed_numbers, self._port, _WAVELET_TYPES[self.dtype],
                          form, array.ctypes.data, array.size)

    def read(self) -> NDArray[Any]:
        """The values that have left the fabric here since the last read."""
        wavelets, count = POINTER(c_uint32)(), c_size_t()
        with self._handle.held():
            self._handle.call(library.scheelite_collect, self._port, wavelets, count)
            if not count.value:
                return np.empty(0, self.dtype)
            lent = np.ctypeslib.as_array(wavelets, (count.value,))
            return lent.astype(f"u{self.dtype.itemsize}").view(self.dtype)
