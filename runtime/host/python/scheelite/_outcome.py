"""How a run ended, and where its cycles went."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import _display as display
from . import _library as c


@dataclass(frozen=True)
class ProfileLine:
    """A source line's cycles, summed over all threads of all PEs."""

    file: str
    line: int
    function: str | None
    source: str | None
    computing: int
    moving: int
    receiving: int
    sending: int
    contended: int

    @property
    def cycles(self) -> int:
        """Those in which it worked: computing, or moving data."""
        return self.computing + self.moving

    @property
    def waiting(self) -> int:
        return self.receiving + self.sending + self.contended

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" + (f"[{self.function}]" if self.function else "")


@dataclass(frozen=True)
class Profile:
    """The lines that took cycles, hottest first. As text, it is what --profile prints."""

    lines: list[ProfileLine] = field(repr=False)
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        total = sum(line.cycles for line in self.lines) or 1
        return display.table(("share", "cycles", "waiting", "line", "source"),
                             [(f"{line.cycles / total:.1%}", line.cycles, line.waiting, line.place, line.source or "")
                              for line in self.lines])


def copied_profile(lent: c.Profile) -> Profile:
    lines = [ProfileLine(c.text(line.file), line.line, line.function and c.text(line.function),
                         line.source and c.text(line.source).strip(), line.computing, line.moving, line.receiving,
                         line.sending, line.contended) for line in lent.lines[:lent.line_count]]
    return Profile(lines, c.text(lent.text))


@dataclass(frozen=True)
class Outcome:
    """The cycles since reset, whether the program is done, and what simfabric would report."""

    cycles: int
    finished: bool
    messages: str
    profile: Profile | None = field(default=None, compare=False, repr=False)

    def _repr_html_(self) -> str:
        return (display.paragraph(f"{'Finished' if self.finished else 'Stopped, unfinished,'} "
                                  f"after {self.cycles:,} cycles")
                + display.preformatted(self.messages) + (self.profile._repr_html_() if self.profile else ""))
