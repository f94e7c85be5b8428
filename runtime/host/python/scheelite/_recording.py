"""The frames of a symbol or a variable."""

from __future__ import annotations

import math
import os
import threading
import weakref
from typing import Any, Iterator

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _display as display
from . import _library as c
from ._arrays import Symbol, described
from ._handle import Handle
from ._library import Error, library


class _File:
    """The library's file of frames, which this keeps open for as long as it is needed."""

    def __init__(self, frames: c.Frames) -> None:
        self.symbol: Symbol = described(frames.values, frames.layout)
        self.offset: int = frames.offset
        self.descriptor = os.dup(frames.descriptor)
        weakref.finalize(self, os.close, self.descriptor)

    def read(self, first: int, count: int) -> NDArray[Any]:
        frames = np.empty((count, *self.symbol.shape[1:]), self.symbol.dtype)
        at = self.offset + first * frames.itemsize * math.prod(frames.shape[1:])
        rest = frames.reshape(-1).view(np.uint8)
        while rest.size:
            got = os.preadv(self.descriptor, [rest.data], at)
            if not got:
                raise Error("error: the file of frames has been cut short")
            rest, at = rest[got:], at + got
        return frames


class Recording:
    """A sequence of frames, which grows with each run. They stay in a file until they are read, and
    can still be read after the session is closed."""

    def __init__(self, handle: Handle, number: int, name: str, when: str) -> None:
        self._handle, self._number, self.name, self._when = handle, number, name, when
        self._stopped = threading.Event()
        self._refresh()

    def _refresh(self) -> None:
        frames = c.Frames()
        with self._handle.held() as address:
            if not self._stopped.is_set() and library.scheelite_frames(address, self._number, frames):
                self._file = _File(frames)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._file.symbol.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._file.symbol.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def read(self) -> NDArray[Any]:
        """All the frames so far, along a new first axis."""
        file = self._file
        return file.read(0, file.symbol.shape[0])

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read(), dtype)

    def __getitem__(self, index: Any) -> Any:
        """Reads only the frames that an integer or a slice chooses, as the first index."""
        first, *rest = index if isinstance(index, tuple) else (index,)
        file = self._file
        if not isinstance(first, (int, np.integer, slice)):
            return self.read()[index]
        chosen = range(file.symbol.shape[0])[first]
        if isinstance(chosen, int):
            return file.read(chosen, 1)[(0, *rest)]
        if chosen.step == 1 or not chosen:
            return file.read(chosen.start, len(chosen))[(slice(None), *rest)]
        return np.concatenate([file.read(frame, 1) for frame in chosen])[(slice(None), *rest)]

    def __iter__(self) -> Iterator[Any]:
        return (self[frame] for frame in range(len(self)))

    def _of_mesh(self, function: Any, *arguments: int) -> NDArray[np.int64]:
        mesh = np.empty(self._handle.grid()[::-1], np.int64)
        self._handle.call(function, self._number, *arguments, mesh.ctypes.data)
        return mesh

    @property
    def counts(self) -> NDArray[np.int64]:
        """How many frames each PE of the mesh has given, by [y, x]. The rest of its are NaN, or 0."""
        return self._of_mesh(library.scheelite_frame_counts)

    def cycles(self, frame: int) -> NDArray[np.int64]:
        """When each PE of the mesh gave a frame, by [y, x]; -1 if it did not, or at a line without `timed`."""
        return self._of_mesh(library.scheelite_frame_cycles, range(len(self))[frame])

    def stop(self) -> None:
        """Takes no more frames. Those so far can still be read."""
        if not self._stopped.is_set():
            self._stopped.set()
            self._handle.call(library.scheelite_stop_recording, self._number)

    def __repr__(self) -> str:
        return f"<scheelite.Recording of {self.name} {self._when}: {len(self)} frames of {self.shape[1:]} {self.dtype}>"

    def _repr_html_(self) -> str:
        return display.table(("recording", "when", "frames", "shape of each", "dtype"),
                             [(self.name, self._when, len(self), self.shape[1:], self.dtype)])
