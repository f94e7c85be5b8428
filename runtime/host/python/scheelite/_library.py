"""The declarations of scheelite.h, for ctypes."""

from __future__ import annotations

import os
from ctypes import (CDLL, POINTER, Array, Structure, c_bool, c_char, c_char_p, c_int, c_size_t,
                    c_uint32, c_uint64, c_void_p)
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, Iterable


class Error(Exception):
    """A failure, with the message that the commands would print."""

    __module__ = "scheelite"  # in a traceback
    outcome: Any = None  # after a fault or a deadlock, the run's Outcome, with any profile


class Options(Structure):
    _fields_ = [("settings", POINTER(c_char_p)), ("library_paths", POINTER(c_char_p)),
                ("compiler_words", POINTER(c_char_p)), ("threads", c_int),
                ("exact_timing", c_bool)]


class Kernel(Structure):
    _fields_ = [("name", c_char_p), ("listing", c_char_p), ("free_words", c_uint32)]


class SymbolInfo(Structure):
    _fields_ = [("type", c_char_p), ("format", c_char * 4), ("count", c_size_t), ("rank", c_int),
                ("shape", c_size_t * 32)]


class Struct(Structure):
    pass


class Member(Structure):
    _fields_ = [("name", c_char_p), ("offset", c_size_t), ("values", SymbolInfo), ("nested", POINTER(Struct))]


Struct._fields_ = [("size", c_size_t), ("member_count", c_size_t), ("members", POINTER(Member))]


class Watch(Structure):
    _fields_ = [("profile", c_bool), ("report", c_char_p), ("trace", c_char_p), ("trace_area", c_uint32 * 4),
                ("trace_cycles", c_uint64 * 2)]


class ProfileLine(Structure):
    _fields_ = [("file", c_char_p), ("line", c_uint32), ("function", c_char_p), ("source", c_char_p),
                *((name, c_uint64) for name in ("computing", "moving", "receiving", "sending", "contended"))]


class Profile(Structure):
    _fields_ = [("line_count", c_size_t), ("lines", POINTER(ProfileLine)), ("text", c_char_p)]


class RecordOptions(Structure):
    _fields_ = [("at", c_char_p), ("every", c_uint64), ("stride", c_uint64), ("area", c_uint32 * 4),
                ("file", c_char_p), ("field", c_bool), ("timed", c_bool), ("shown", c_bool)]


class Frames(Structure):
    _fields_ = [("values", SymbolInfo), ("layout", POINTER(Struct)), ("descriptor", c_int), ("offset", c_uint64)]


class Ended(Structure):
    _fields_ = [("ending", c_int), ("cycles", c_uint64)]


class Port(Structure):
    _fields_ = [("x", c_uint32), ("y", c_uint32), ("side", c_char), ("color", c_uint32)]


FINISHED, DEADLOCK, OUT_OF_CYCLES, FAULT, INTERRUPTED = range(5)
NO_CAP = 2**64 - 1

# Each function's result, then its parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "new": (c_void_p,),
    "free": (None, c_void_p),
    "messages": (c_char_p, c_void_p),
    "load": (c_bool, c_void_p, c_char_p, POINTER(Options)),
    "reset": (c_bool, c_void_p),
    "remarks": (POINTER(c_char_p), c_void_p),
    "grid": (None, c_void_p, POINTER(c_uint32), POINTER(c_uint32)),
    "kernel_count": (c_int, c_void_p),
    "kernel_at": (c_int, c_void_p, c_uint32, c_uint32),
    "kernel": (c_bool, c_void_p, c_int, POINTER(Kernel)),
    "symbol_names": (POINTER(c_char_p), c_void_p),
    "symbol": (c_bool, c_void_p, c_char_p, POINTER(SymbolInfo)),
    "read": (c_bool, c_void_p, c_char_p, c_void_p, c_size_t),
    "write": (c_bool, c_void_p, c_char_p, c_char_p, c_void_p, c_size_t),
    "field": (c_bool, c_void_p, c_char_p, POINTER(SymbolInfo)),
    "read_field": (c_bool, c_void_p, c_char_p, c_void_p, c_size_t),
    "write_field": (c_bool, c_void_p, c_char_p, c_char_p, c_void_p, c_size_t),
    "struct": (c_bool, c_void_p, c_char_p, POINTER(POINTER(Struct))),
    "run_watched": (c_bool, c_void_p, c_uint64, POINTER(Watch), POINTER(Ended)),
    "profile": (POINTER(Profile), c_void_p),
    "progress": (c_uint64, c_void_p),
    "record": (c_bool, c_void_p, c_char_p, POINTER(RecordOptions), POINTER(c_int)),
    "stop_recording": (c_bool, c_void_p, c_int),
    "frames": (c_bool, c_void_p, c_int, POINTER(Frames)),
    "frame_counts": (c_bool, c_void_p, c_int, c_void_p),
    "frame_cycles": (c_bool, c_void_p, c_int, c_uint64, c_void_p),
    "shown": (c_char_p, c_void_p),
    "interrupt": (None, c_void_p),
    "save": (c_bool, c_void_p, c_char_p),
    "feed_numbers": (c_bool, c_void_p, Port, c_char_p, c_char_p, c_void_p, c_size_t),
    "listen": (c_bool, c_void_p, Port),
    "collect": (c_bool, c_void_p, Port, POINTER(POINTER(c_uint32)), POINTER(c_size_t)),
}


def _locate() -> Path:
    """The module lies somewhere under the prefix that it was installed in, as does the library."""
    name = "libscheelite.so.0"
    for prefix in Path(__file__).resolve().parents:
        if (prefix / "share/scheelite").is_dir():
            for path in chain(prefix.glob(f"lib*/{name}"), prefix.glob(f"lib/*/{name}")):
                return path
    raise ImportError(f"{name} is not installed with {Path(__file__).parent}")


def command(name: str) -> Path:
    """One of the commands that were installed with the module."""
    prefix = next(folder for folder in _locate().parents if (folder / "share/scheelite").is_dir())
    return prefix / "bin" / name


def _load() -> CDLL:
    loaded = CDLL(str(_locate()))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(loaded, "scheelite_" + name)
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()


def string(text: str | os.PathLike[str]) -> bytes:
    """ctypes would end it at a NUL."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"error: {text!r} holds a NUL")
    return encoded


def text(lent: bytes) -> str:
    return lent.decode(errors="replace")


def texts(lent: Iterable[bytes]) -> list[str]:
    """Those of a list that ends with NULL."""
    return [text(item) for item in takewhile(bool, lent)]


def whole(number: Any, what: str, end: int = 2**31) -> int:
    """ctypes would wrap it."""
    if not 0 <= number < end or number != int(number):
        raise Error(f"error: {what}={number}: expected a whole number from 0 to {end - 1}")
    return int(number)


def wholes(numbers: Iterable[Any] | None, what: str, count: int, end: int = 2**31) -> tuple[int, ...]:
    """None gives zeros."""
    found = (0,) * count if numbers is None else tuple(whole(number, what, end) for number in numbers)
    if len(found) != count or (numbers is not None and not all(found[count // 2:])):
        raise Error(f"error: {what}={numbers}: expected " + ("(from, to)" if count == 2 else "(x, y, width, height)"))
    return found


def string_list(items: Iterable[str | os.PathLike[str]]) -> Array[c_char_p]:
    encoded = [string(item) for item in items]
    return (c_char_p * (len(encoded) + 1))(*encoded, None)
