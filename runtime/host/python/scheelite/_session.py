"""One built program and its machine."""

from __future__ import annotations

import itertools
import math
import os
import warnings
import weakref
from contextlib import contextmanager
from ctypes import POINTER, c_int, c_size_t, c_uint32
from typing import Any, Iterable, Iterator, Literal, Mapping, Sequence, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _display as display
from . import _library as c
from ._arrays import Symbol, are_structs, described, numbers, packed, squeezed, structs
from ._handle import Handle
from ._library import Error, library
from ._outcome import Outcome, copied_profile
from ._recording import Recording

Path = Union[str, "os.PathLike[str]"]


def setting(name: str, value: Any) -> str:
    return f"{name}={int(value) if isinstance(value, (bool, np.bool_)) else value}"


def folders(lib: Path | Iterable[Path]) -> Iterable[Path]:
    return [lib] if isinstance(lib, (str, os.PathLike)) else lib


def _file(path: Path | None) -> bytes | None:
    return None if path is None else c.string(path)


def _cycle_meter(progress: display.Progress) -> display.Meter:
    return display.Meter(progress, lambda cycle: f"cycle {cycle:,}")


class Session:
    """Builds a .w, .yeti or .paint file, or opens an image or core.

    `flags` are the compiler's words, such as "opt=0". Each further keyword sets a param, or a global
    of the layout. One whose name is taken by an option can be given in the mapping `params`. Threads
    that share a session take turns.
    """

    def __init__(self, path: Path, params: Mapping[str, Any] | None = None, /, *,
                 timing: str | None = None, threads: int = 0, check: bool | Literal["nan"] = False,
                 debug: bool = False, flags: str | Iterable[str] = (), lib: Path | Iterable[Path] = (),
                 **more: Any) -> None:
        if timing not in (None, "fast", "exact"):
            raise Error(f"error: timing={timing!r}: expected 'fast' or 'exact'")
        if not isinstance(debug, bool) or not isinstance(flags, Iterable):
            raise Error("error: debug takes True or False, and flags the compiler's words\n"
                        "hint: a param of such a name goes in a dictionary after the path")
        for name in more.keys() & (params or {}):
            raise Error(f"error: {name} is given both in the mapping and as a keyword")
        settings = list(itertools.starmap(setting, {**(params or {}), **more}.items()))
        checks = ["check", "check-nan"] if check == "nan" else ["check"] if check else []
        words = [*(flags.split() if isinstance(flags, str) else flags), *checks, *["debug"] * debug]
        options = c.Options(c.string_list(settings), c.string_list(folders(lib)),
                            c.string_list(words), c.whole(threads, "threads"))
        self._title = " ".join([os.fsdecode(path), *settings])
        self._last: Outcome | None = None
        self._recordings: weakref.WeakSet[Recording] = weakref.WeakSet()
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
        return self._handle.grid()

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

    @property
    def remarks(self) -> list[str]:
        """What the compiler made of each loop, call and thread, as "FILE:LINE: ..."."""
        with self._handle.held() as address:
            return c.texts(library.scheelite_remarks(address))

    def _names(self) -> list[str]:
        with self._handle.held() as address:
            return c.texts(library.scheelite_symbol_names(address))

    def _symbol(self, name: str, as_field: bool = False, as_words: bool = False) -> Symbol:
        if not isinstance(name, str):
            raise TypeError(f"a session is indexed by a symbol's name alone, as in session['x'][0], not by {name!r}")
        info, layout = c.SymbolInfo(), POINTER(c.Struct)()
        with self._handle.held():
            self._handle.call(library.scheelite_field if as_field else library.scheelite_symbol, c.string(name), info)
            if info.format == b"u2" and not as_words:
                self._handle.call(library.scheelite_struct, c.string(name), layout)
            return described(info, layout)

    @property
    def symbols(self) -> dict[str, Symbol]:
        """Every symbol of the map, by name."""
        return {name: self._symbol(name) for name in self._names()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def _read(self, name: str, as_field: bool) -> NDArray[Any]:
        symbol = self._symbol(name, as_field)
        array = np.empty(symbol.shape, symbol.dtype)
        self._handle.call(library.scheelite_read_field if as_field else library.scheelite_read, c.string(name),
                          array.ctypes.data, array.nbytes)
        return array

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A copy of the symbol's values: the PEs' dimensions first, then the array's."""
        return self._read(name, as_field=False)

    def field(self, name: str) -> NDArray[Any]:
        """A copy of the symbol's tiles as one array: (y, x, r, c) becomes (y * r, x * c)."""
        return self._read(name, as_field=True)

    def _is_field(self, name: str, given: tuple[int, ...], own: tuple[int, ...], as_words: bool) -> bool:
        """Any other shape of the right size is more likely transposed than meant, and is refused."""
        if given == own or squeezed(given) == (math.prod(own),):
            return False
        try:
            field = self._symbol(name, True, as_words).shape
        except Error as error:
            if "out of memory" in str(error):
                raise
            field = own
        if given != field and squeezed(given) == squeezed(own):
            return False
        if squeezed(given) == squeezed(field):
            return True
        raise Error(f"error: the values have shape {given}, but {name} has shape {own}"
                    + (f", or as one field {field}" if squeezed(field) != squeezed(own) else "")
                    + (f"\nhint: to repeat them on every PE, assign numpy.broadcast_to(values, {own})"
                       if own[-len(given):] == given else ""))

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Takes an array of the symbol's shape or its field's, the same values flat, or one for all."""
        symbol = self._symbol(name)
        as_words = not (symbol.dtype.names and are_structs(values))
        array = numbers(values, name) if as_words else structs(values, symbol.dtype, name)
        shape = self._symbol(name, as_words=True).shape if as_words and symbol.dtype.names else symbol.shape
        if array.ndim == 0:
            array = np.broadcast_to(array, shape)
        write = library.scheelite_write_field if self._is_field(name, array.shape, shape, as_words) else library.scheelite_write
        form, array = packed(array)
        self._handle.call(write, c.string(name), form, array.ctypes.data, array.nbytes)

    @contextmanager
    def _changing_frames(self) -> Iterator[int]:
        with self._handle.held() as address:
            try:
                yield address
            finally:
                if not self._handle.closed:
                    for recording in list(self._recordings):
                        recording._refresh()
                    print(c.text(library.scheelite_shown(address)), end="")

    def _record(self, name: str, at: str | None, every: int | None, stride: int, area: Sequence[int] | None,
                **more: Any) -> Recording:
        if every == 0 or stride == 0:
            raise Error(f"error: {'every' if every == 0 else 'stride'}=0: expected a whole number from 1")
        if not isinstance(at, (str, type(None))):
            raise Error(f'error: at={at!r}: expected "FILE:LINE"')
        options = c.RecordOptions(_file(at), c.whole(every or 0, "every", 2**63), c.whole(stride, "stride", 2**63),
                                  c.wholes(area, "area", 4), **more)

        def start() -> Recording:
            number = c_int()
            with self._changing_frames():
                self._handle.call(library.scheelite_record, c.string(name), options, number)
                recording = Recording(self._handle, number.value, name, f"at {at}" if at else f"every {every} cycles")
                self._recordings.add(recording)
                return recording

        with _cycle_meter(None) as meter:
            return self._handle.interruptibly(start, meter)

    def record(self, name: str, at: str | None = None, every: int | None = None, *, stride: int = 1,
               area: Sequence[int] | None = None, field: bool = False, timed: bool = False,
               file: Path | None = None) -> Recording:
        """Takes a frame of a symbol or a variable each time that a PE reaches the line `at`, which is
        "FILE:LINE", or else `every` so many cycles.

        It keeps each `stride`th frame, of the PEs in the `area` (x, y, width, height), as a `field` if
        asked. `timed` keeps the cycle of each arrival. `file` is written as --record would write it.
        """
        return self._record(name, at, every, stride, area, field=field, timed=timed, file=_file(file))

    def show(self, name: str, at: str | None = None, every: int | None = None, *, stride: int = 1,
             area: Sequence[int] | None = None) -> Recording:
        """Records, and after each run prints a line for each new frame of each PE."""
        return self._record(name, at, every, stride, area, shown=True)

    def reset(self) -> None:
        """Goes back to the program as it was loaded. Streams and recordings stay, but are emptied."""
        with self._changing_frames():
            self._last = None
            self._handle.call(library.scheelite_reset)

    def run(self, cycles: int | None = None, *, allow_deadlock: bool = False, profile: bool = False,
            report: Path | None = None, trace: Path | None = None, trace_area: Sequence[int] | None = None,
            trace_cycles: Sequence[int] | None = None, progress: display.Progress = None) -> Outcome:
        """Runs, or runs on, for at most `cycles` more. A fault or a deadlock raises Error, as do
        inputs that were written after the program had finished.

        With `profile` or a `report`, the outcome has the profile of this run. `report` and `trace` name
        files, which are written however the run ends. `progress` is True, False, or a function that
        is called now and then with the cycle; by default it is shown on a terminal and in a notebook.
        """
        if trace is None and (trace_area is not None or trace_cycles is not None):
            raise Error("error: trace_area and trace_cycles need trace")
        if isinstance(report, bool) or isinstance(trace, bool):
            raise Error("error: report and trace take the name of a file")
        cap = c.NO_CAP if cycles is None else c.whole(cycles, "cycles", c.NO_CAP)
        watch = c.Watch(profile, _file(report), _file(trace), c.wholes(trace_area, "trace_area", 4),
                        c.wholes(trace_cycles, "trace_cycles", 2, 2**63))
        ended = c.Ended()

        def go() -> Outcome:
            with self._changing_frames() as address:
                messages = self._handle.call(library.scheelite_run_watched, cap, watch, ended)
                lent = library.scheelite_profile(address)
                self._last = Outcome(ended.cycles, ended.ending == c.FINISHED, messages,
                                     copied_profile(lent[0]) if lent else None)
                return self._last

        with _cycle_meter(progress) as meter:
            outcome = self._handle.interruptibly(go, meter)
        if ended.ending == c.FAULT or (ended.ending == c.DEADLOCK and not allow_deadlock):
            error = Error(outcome.messages)
            error.outcome = outcome
            raise error
        return outcome

    def __repr__(self) -> str:
        return f"<scheelite.Session {self._title}{', closed' if self._handle.closed else ''}>"

    def _repr_html_(self) -> str:
        if self._handle.closed:
            return display.paragraph(f"{self._title}: closed")
        width, height = self.grid
        return (display.paragraph(f"{self._title}: {width} x {height} PEs, with {self.free_words():,} words free on the fullest")
                + display.table(("symbol", "type", "shape"),
                                [(name, each.type, each.shape) for name, each in self.symbols.items()])
                + (self._last._repr_html_() if self._last else display.paragraph("Not run yet")))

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
        form, array = packed(numbers(values, "a stream"))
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
