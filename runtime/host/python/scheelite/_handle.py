"""A session of the library, made safe against other threads, signals and the end of the script."""

from __future__ import annotations

import threading
import weakref
from contextlib import contextmanager
from ctypes import c_uint32
from typing import Any, Callable, Iterator, TypeVar

from ._display import Meter
from ._library import Error, library, text

T = TypeVar("T")


class _Pointer:
    """Frees the session when the last reference goes, so never under a call that is using it."""

    def __init__(self) -> None:
        self.address: int = library.scheelite_new()
        # At exit a daemon thread may still be running it.
        weakref.finalize(self, library.scheelite_free, self.address).atexit = False


class Handle:
    def __init__(self) -> None:
        self._open = [_Pointer()]  # empty once it is closed
        self._turn = threading.RLock()

    @contextmanager
    def held(self) -> Iterator[int]:
        """The address, for one thread at a time. What the library lends lasts until the end."""
        with self._turn:
            kept = self._open[:]
            try:
                if not kept:
                    raise Error("error: the session is closed")
                yield kept[0].address
            finally:
                kept.clear()  # or a traceback would keep the machine

    def call(self, function: Any, *arguments: object) -> str:
        """Calls a function that may fail, and returns its messages."""
        with self.held() as address:
            succeeded = function(address, *arguments)
            messages = text(library.scheelite_messages(address)).rstrip()
        if not succeeded:
            raise Error(messages)
        return messages

    def grid(self) -> tuple[int, int]:
        width, height = c_uint32(), c_uint32()
        with self.held() as address:
            library.scheelite_grid(address, width, height)
        return width.value, height.value

    def progress(self) -> int:
        """It does not wait for a run to end."""
        return sum(library.scheelite_progress(pointer.address) for pointer in self._open[:])

    @property
    def closed(self) -> bool:
        return not self._open

    def interrupt(self) -> None:
        for pointer in self._open[:]:
            library.scheelite_interrupt(pointer.address)

    def close(self) -> None:
        self.interrupt()
        self._open.clear()

    def interruptibly(self, work: Callable[[], T], meter: Meter) -> T:
        """Python sees Ctrl-C only in its main thread, and not while that is inside the library."""
        if threading.current_thread() is not threading.main_thread() and not meter.interval:
            return work()
        results: list[T] = []
        errors: list[BaseException] = []
        begun, done = threading.Lock(), threading.Event()

        def attempt() -> None:
            if not begun.acquire(blocking=False):
                return
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)
            done.set()

        try:
            try:
                threading.Thread(target=attempt, daemon=True).start()
            except RuntimeError:  # the system has no thread to spare
                attempt()
            while not done.wait(meter.interval):
                meter.show(self.progress())
        except BaseException:
            # Work that has not begun never will.
            if not begun.acquire(blocking=False) and not done.is_set():
                self.interrupt()
                done.wait()
            raise
        if errors:
            raise errors.pop()
        return results[0]
