"""What a user sees: tables in a notebook, and a line that shows how long work is going."""

from __future__ import annotations

import html
import sys
import threading
import time
from typing import Callable, Iterable, Sequence, Union

# True or False; None for a terminal or a notebook only; or a function that is given the count.
Progress = Union[bool, None, Callable[[int], object]]

_MOST_ROWS = 40
_FIRST_DELAY, _INTERVAL = 1.0, 0.25


def paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>" if text else ""


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(
            f'<{tag} style="text-align:{"right" if isinstance(cell, int) else "left"}">'
            f'{html.escape(f"{cell:,}" if isinstance(cell, int) else str(cell))}</{tag}>' for cell in cells) + "</tr>"

    if not rows:
        return ""
    rest = paragraph(f"and {len(rows) - _MOST_ROWS:,} more") if len(rows) > _MOST_ROWS else ""
    return f"<table>{row('th', headings)}{''.join(row('td', cells) for cells in rows[:_MOST_ROWS])}</table>{rest}"


def _is_watched() -> bool:
    """Other threads would write over one another."""
    return threading.current_thread() is threading.main_thread() and (
        "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty()))


class Meter:
    """One line of standard error, which appears once the work has taken a second, and is then erased."""

    def __init__(self, progress: Progress, describe: Callable[[int], str]) -> None:
        self._listener = progress if callable(progress) else None
        self._prints = _is_watched() if progress is None else progress is True
        self._describe = describe
        self._started = time.monotonic()
        self._width = 0
        self.interval = _INTERVAL if self._listener or self._prints else None

    def show(self, count: int) -> None:
        seconds = time.monotonic() - self._started
        if self._listener:
            self._listener(count)
        elif self._prints and seconds >= _FIRST_DELAY:
            self._write(f"{self._describe(count)} after {seconds:.0f} s")

    def _write(self, text: str) -> None:
        print("\r" + text.ljust(self._width), end="" if text else "\r", file=sys.stderr, flush=True)
        self._width = len(text)

    def __enter__(self) -> Meter:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._width:
            self._write("")
