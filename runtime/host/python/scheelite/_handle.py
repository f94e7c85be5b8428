"""A session of the library, made safe against other threads, signals and the end of the script."""

from __future__ import annotations

import threading
import weakref
from contextlib import contextmanager
from typing import Any, Callable, Iterator, TypeVar

from ._library import Error, library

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
            messages = str(library.scheelite_messages(address).decode(errors="replace").rstrip())
        if not succeeded:
            raise Error(messages)
        return messages

    def interrupt(self) -> None:
        for pointer in self._open[:]:
            library.scheelite_interrupt(pointer.address)

    def close(self) -> None:
        self.interrupt()
        self._open.clear()

    def interruptibly(self, work: Callable[[], T]) -> T:
        """Python sees Ctrl-C only in its main thread, and not while that is inside the library."""
        if threading.current_thread() is not threading.main_thread():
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
            done.wait()
        except BaseException:
            # Work that has not begun never will.
            if not begun.acquire(blocking=False) and not done.is_set():
                self.interrupt()
                done.wait()
            raise
        if errors:
            raise errors.pop()
        return results[0]
