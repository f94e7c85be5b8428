"""One built program and its machine."""

from __future__ import annotations

import itertools
import os
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_size_t, c_uint32
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, Mapping, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _library as c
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
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise Error(f"error: {what} takes an array: {error}") from None
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise Error(f"error: {what} takes numbers of at most 64 bits, not {array.dtype}")
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(extent for extent in shape if extent != 1)


class Session:
    """Builds a .w, .yeti or .paint file, or opens an image or core.

    Each further keyword sets a param, or a global of the layout. One whose name is taken by an
    option can be given in the mapping `params`. A session is for one thread at a time.
    """

    def __init__(self, path: Path, params: Mapping[str, Any] | None = None, /, *,
                 timing: str = "fast", threads: int = 0, check: bool = False,
                 lib: Path | Iterable[Path] = (), **more: Any) -> None:
        if timing not in ("fast", "exact"):
            raise Error(f"error: timing={timing!r}: expected 'fast' or 'exact'")
        settings = [f"{name}={int(value) if isinstance(value, bool) else value}"
                    for name, value in {**(params or {}), **more}.items()]
        folders = [lib] if isinstance(lib, (str, os.PathLike)) else lib
        options = c.Options(c.string_list(settings), c.string_list(folders),
                            c.string_list(["check"] if check else []), threads, timing == "exact")
        self._address = library.scheelite_new()
        self._release = weakref.finalize(self, library.scheelite_free, self._address)
        self._call(library.scheelite_load, os.fsencode(path), options)
        if self._messages():
            warnings.warn(self._messages(), stacklevel=2)

    def close(self) -> None:
        """Frees the machine. Arrays that were read from it stay valid."""
        self._release()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _handle(self) -> int:
        if not self._release.alive:
            raise Error("error: the session is closed")
        return int(self._address)

    def _messages(self) -> str:
        return str(library.scheelite_messages(self._handle).decode(errors="replace").rstrip())

    def _call(self, function: Any, *arguments: object) -> None:
        if not function(self._handle, *arguments):
            raise Error(self._messages())

    @property
    def grid(self) -> tuple[int, int]:
        """The mesh's width and height."""
        width, height = c_uint32(), c_uint32()
        library.scheelite_grid(self._handle, width, height)
        return width.value, height.value

    def _kernel(self, index: int) -> c.Kernel:
        kernel = c.Kernel()
        self._call(library.scheelite_kernel, index, kernel)
        return kernel

    def _kernels(self) -> Iterable[c.Kernel]:
        return map(self._kernel, range(library.scheelite_kernel_count(self._handle)))

    def free_words(self, x: int | None = None, y: int = 0) -> int:
        """The unused words of memory on PE (x, y), or by default on the fullest PE."""
        if x is None:
            return int(min((kernel.free_words for kernel in self._kernels()), default=0))
        index = library.scheelite_kernel_at(self._handle, x, y)
        if index < 0:
            raise Error(f"error: PE ({x}, {y}) has no kernel")
        return int(self._kernel(index).free_words)

    @property
    def listing(self) -> str:
        """The Yeti of each distinct kernel, one after another."""
        return "\n".join(kernel.listing.decode() for kernel in self._kernels())

    def _names(self) -> list[str]:
        names = library.scheelite_symbol_names(self._handle)
        return [name.decode() for name in itertools.takewhile(bool, names)]

    def _symbol(self, name: str) -> Symbol:
        info = c.SymbolInfo()
        self._call(library.scheelite_symbol, name.encode(), info)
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
        self._call(library.scheelite_read, name.encode(), array.ctypes.data, array.nbytes)
        return array

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Takes an array of the symbol's shape, the same values flat, or one number for all."""
        shape, array = self._symbol(name).shape, _numbers(values, name)
        if array.ndim == 0:
            array = np.broadcast_to(array, shape)
        # Any other shape of the right size is more likely transposed than meant.
        if _squeezed(array.shape) not in (_squeezed(shape), (np.prod(shape),)):
            raise Error(f"error: the values have shape {array.shape}, but {name} has shape {shape}")
        form = f"{array.dtype.kind}{array.itemsize}"
        array = np.ascontiguousarray(array, form)
        self._call(library.scheelite_write, name.encode(), form.encode(), array.ctypes.data,
                   array.nbytes)

    def _run(self, cap: int) -> c.Ended:
        ended = c.Ended()
        self._call(library.scheelite_run, cap, ended)
        return ended

    def _run_interruptibly(self, cap: int) -> c.Ended:
        """Python sees Ctrl-C only in its main thread, and not while that is inside the library."""
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(self._run, cap).result()
            except Error:
                raise
            except BaseException:
                self.interrupt()
                raise

    def run(self, cycles: int | None = None, *, allow_deadlock: bool = False) -> Outcome:
        """Runs, or runs on, for at most `cycles` more. A fault or a deadlock raises Error."""
        if cycles is not None and not 0 <= cycles < c.NO_CAP:
            raise Error(f"error: cycles={cycles}: expected a whole number, or None")
        in_main = threading.current_thread() is threading.main_thread()
        ended = (self._run_interruptibly if in_main else self._run)(
            c.NO_CAP if cycles is None else int(cycles))
        if ended.ending == c.FAULT or (ended.ending == c.DEADLOCK and not allow_deadlock):
            raise Error(self._messages())
        return Outcome(ended.cycles, ended.ending == c.FINISHED, self._messages())

    def interrupt(self) -> None:
        """Stops the current run soon, or else the next. Any thread may call this."""
        library.scheelite_interrupt(self._handle)

    def save(self, path: Path) -> None:
        """Writes a core, which Session, simfabric and `tungsten debug` can open."""
        self._call(library.scheelite_save, os.fsencode(path))

    def stream(self, x: int, y: int, side: str, color: int, dtype: DTypeLike = np.uint32) -> Stream:
        """Connects to a color of the port L, R, U or D of a PE at the fabric's edge."""
        letter = side.encode() if len(side.encode()) == 1 else b"?"
        return Stream(self, c.Port(x, y, letter, color), np.dtype(dtype))


class Stream:
    """A host stream, which carries one 16-bit or 32-bit value in each wavelet."""

    def __init__(self, session: Session, port: c.Port, dtype: np.dtype[Any]) -> None:
        if dtype.kind not in "iuf" or dtype.itemsize not in (2, 4) or not dtype.isnative:
            raise Error(f"error: a wavelet carries 16 or 32 bits, not {dtype}")
        self._session, self._port, self._bits = session, port, f"u{dtype.itemsize}"
        self.dtype = dtype
        session._call(library.scheelite_listen, port)

    def write(self, values: ArrayLike) -> None:
        """Queues values, which enter the fabric as it runs."""
        given = _numbers(values, "a stream").ravel()
        with np.errstate(all="ignore"):
            typed = given.astype(self.dtype, copy=False)
        lost = np.isinf(typed) != np.isinf(given) if self.dtype.kind == "f" else typed != given
        if lost.any():
            raise Error(f"error: {given[lost][0]} does not fit a stream of {self.dtype}")
        wavelets = np.ascontiguousarray(typed.view(self._bits), np.uint32)
        self._session._call(library.scheelite_feed, self._port, wavelets.ctypes.data, wavelets.size)

    def read(self) -> NDArray[Any]:
        """The values that have left the fabric here since the last read."""
        wavelets, count = POINTER(c_uint32)(), c_size_t()
        self._session._call(library.scheelite_collect, self._port, wavelets, count)
        if not count.value:
            return np.empty(0, self.dtype)
        return np.ctypeslib.as_array(wavelets, (count.value,)).astype(self._bits).view(self.dtype)
