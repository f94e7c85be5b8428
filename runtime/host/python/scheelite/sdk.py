"""The vendor's host interface, cerebras.sdk.runtime.sdkruntimepybind, over a Session's streams.

The machine runs only while the driver waits for it, so a driver gives the same cycles each time.
"""

from __future__ import annotations

import enum
import json
import os
import threading
import warnings
from collections import deque
from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np
from numpy.typing import NDArray

from ._library import Error
from ._outcome import Outcome
from ._session import Path, Session, Stream

__all__ = ["SdkCompileArtifacts", "SdkExecutionPlatform", "SdkRuntime", "SdkTarget", "SimfabConfig",
           "Task", "get_platform"]

# A kernel need never come to rest, so it runs in ever longer slices of cycles.
_FIRST_SLICE, _LONGEST_SLICE = 1 << 12, 1 << 24
_CYCLES_AT_STOP = 100_000
_SIDES = {"WEST": "L", "EAST": "R", "NORTH": "D", "SOUTH": "U"}


class SdkTarget(enum.Enum):
    WSE2 = 2
    WSE3 = 3


@dataclass
class SimfabConfig:
    num_threads: int = 0
    suppress_trace: bool = False  # there is no trace either way


@dataclass
class SdkExecutionPlatform:
    config: SimfabConfig

    def is_simulation(self) -> bool:
        return True

    def is_system(self) -> bool:
        return False


def _refuse_hardware(address: str | None) -> None:
    if address:
        raise Error(f"error: cannot reach the hardware at {address!r}: this is Scheelite, which only "
                    "simulates\nhint: give no address, or install the vendor's SDK")


def get_platform(addr: str | None = None, config: SimfabConfig | None = None,
                 target: SdkTarget = SdkTarget.WSE3) -> SdkExecutionPlatform:
    _refuse_hardware(addr)
    if target != SdkTarget.WSE3:
        raise Error(f"error: {target} is not simulated; only SdkTarget.WSE3 is")
    return SdkExecutionPlatform(config or SimfabConfig())


@dataclass(frozen=True)
class _Bus:
    name: str
    io_type: str
    side: str
    loc: int
    color: int

    def __str__(self) -> str:
        return f"{self.name}: {self.io_type}, {self.side} {self.loc}, color {self.color}"


def _field(record: Any, key: str, kind: type, among: Any = None) -> Any:
    value = record.get(key) if isinstance(record, dict) else None
    if type(value) is not kind or (among is not None and value not in among):
        raise ValueError(f"'{key}' is " + ("missing" if value is None else f"{value!r}"))
    return value


def _buses(port_map: Any) -> Iterator[_Bus]:
    ports = _field(port_map, "lvds_ports", list)
    for bus in _field(port_map, "buses", list):
        port = ports[_field(bus, "lvds_id", int, range(len(ports)))]
        yield _Bus(_field(bus, "port_name", str), _field(bus, "io_type", str, ("IN", "OUT")),
                   _field(port, "side", str, _SIDES), _field(port, "loc", int), _field(port, "color", int))


class SdkCompileArtifacts:
    """A build's folder, with program.elf in it or in its out/."""

    def __init__(self, folder: Path) -> None:
        places = [os.path.join(folder, *path) for path in (["program.elf"], ["out", "program.elf"])]
        found = next(filter(os.path.isfile, places), None)
        if not found:
            raise Error(f"error: there is no {places[0]} or {places[1]}\nhint: mielf writes it")
        self.program = os.path.abspath(found)
        self.buses: list[_Bus] = []

    def add_port_mapping(self, path: Path) -> SdkCompileArtifacts:
        try:
            with open(path, encoding="utf-8-sig") as file:
                buses = [*self.buses, *_buses(json.load(file))]
        except (OSError, ValueError) as error:
            raise Error(f"error: cannot read the port map {os.fspath(path)}: {error}") from None
        named: dict[str, _Bus] = {}
        for bus in buses:
            if named.setdefault(bus.name, bus) != bus:
                raise Error(f"error: {os.fspath(path)} has two ports called {bus.name!r}")
        self.buses = list(named.values())
        return self


class Task:
    """A send or a receive. A send is done at once, since the fabric's edge keeps its wavelets."""

    def __init__(self, bus: _Bus, wavelets: NDArray[Any], count: int, moved: int = 0) -> None:
        self.bus, self.wavelets, self.count, self.moved = bus, wavelets, count, moved

    @property
    def done(self) -> bool:
        return self.moved == self.count


class _Link:
    """One color at the fabric's edge. Receives are filled in the order that they were posted."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.receives: deque[Task] = deque()
        self.unclaimed: NDArray[Any] = np.empty(0, np.uint32)

    def deliver(self) -> None:
        while self.receives:
            task = self.receives[0]
            if not self.unclaimed.size:
                self.unclaimed = self.stream.read()
            part, self.unclaimed = np.split(self.unclaimed, [task.count - task.moved])
            task.wavelets.flat[task.moved:task.moved + part.size] = part
            task.moved += part.size
            if task.done:
                self.receives.popleft()
            elif not part.size:
                return


def _task(bus: _Bus, io_type: str, array: NDArray[Any], count: int | None) -> Task:
    if bus.io_type != io_type:
        raise Error(f"error: the port {bus.name!r} is {bus.io_type}, not {io_type}")
    if not isinstance(array, np.ndarray) or array.itemsize != 4 or array.dtype.kind not in "iuf":
        raise Error(f"error: the port {bus.name!r} takes a NumPy array of 32-bit numbers, not "
                    f"{getattr(array, 'dtype', type(array).__name__)}")
    if io_type == "OUT" and not array.flags.writeable:
        raise Error(f"error: the array for the port {bus.name!r} is read-only")
    count = array.size if count is None else count
    if count != int(count) or not 0 <= count <= array.size:
        raise Error(f"error: cannot move {count} wavelets on the port {bus.name!r} with an array of {array.size}")
    return Task(bus, np.asarray(array).view(array.dtype.str[0] + "u4"), int(count))


def _another_thread_may_send() -> bool:
    return any(thread is not threading.current_thread() and thread.is_alive() and not thread.daemon
               for thread in threading.enumerate())


class SdkRuntime:
    def __init__(self, artifacts: SdkCompileArtifacts | Path, platform: SdkExecutionPlatform | None = None,
                 *, memcpy_required: bool = False, msg_level: object = None, cmaddr: str | None = None) -> None:
        _refuse_hardware(cmaddr)
        if memcpy_required:
            raise Error("error: memcpy_required=True is not supported: only ports are")
        if not isinstance(artifacts, SdkCompileArtifacts):
            artifacts = SdkCompileArtifacts(artifacts)
        self._program, self._buses = artifacts.program, list(artifacts.buses)
        self._config = (platform or get_platform()).config
        self._session: Session | None = None
        self._links: dict[_Bus, _Link] = {}
        self._running = False
        self._cycles = -1
        self._turn = threading.Condition()

    def get_port_id(self, name: str) -> int:
        names = [bus.name for bus in self._buses]
        if name not in names:
            raise Error(f"error: there is no port {name!r}; the port map has: {', '.join(names) or 'none'}")
        return names.index(name)

    def report_port_infos(self) -> None:
        for number, bus in enumerate(self._buses):
            print(f"port {number}, {bus}")

    def coord_logical_to_physical(self, coordinates: tuple[int, int]) -> tuple[int, int]:
        x, y = coordinates
        return x, y

    def load(self) -> None:
        session = Session(self._program, threads=self._config.num_threads)
        width, height = session.grid
        places: dict[tuple[str, int, int], _Link] = {}
        links = {}
        for bus in self._buses:
            x, y = {"WEST": (0, bus.loc), "EAST": (width - 1, bus.loc),
                    "NORTH": (bus.loc, 0), "SOUTH": (bus.loc, height - 1)}[bus.side]
            try:
                link = _Link(session.stream(x, y, _SIDES[bus.side], bus.color))
            except Error as error:
                raise Error(f"{error}\nnote: that is the port {bus}") from None
            links[bus] = places.setdefault((bus.side, bus.loc, bus.color), link)
        with self._turn:
            self._session, self._links, self._running, self._cycles = session, links, False, -1

    def run(self) -> None:
        self._loaded()
        self._running = True

    def send(self, port: int | str, src: NDArray[Any], n_wavelets: int | None = None, *,
             nonblock: bool = False) -> Task:
        with self._turn:
            task = _task(self._bus(port), "IN", src, n_wavelets)
            self._links[task.bus].stream.write(task.wavelets.flat[:task.count])
            task.moved = task.count
            self._turn.notify_all()
        return task

    def receive(self, port: int | str, dest: NDArray[Any], n_wavelets: int | None = None, *,
                nonblock: bool = False) -> Task:
        with self._turn:
            task = _task(self._bus(port), "OUT", dest, n_wavelets)
            self._links[task.bus].receives.append(task)
            self._links[task.bus].deliver()
        if not nonblock:
            self.task_wait(task)
        return task

    def is_task_done(self, task: Task) -> bool:
        with self._turn:
            if not task.done:
                self._advance(_FIRST_SLICE, task)
        return task.done

    def task_wait(self, task: Task) -> None:
        cycles = _FIRST_SLICE
        while not task.done:
            with self._turn:
                if not task.done:
                    self._advance(cycles, task)
            cycles = min(2 * cycles, _LONGEST_SLICE)

    def stop(self) -> None:
        """Ends every receive, and runs on a little so that a fault just after them is not missed."""
        try:
            for link in self._links.values():
                while link.receives:
                    self.task_wait(link.receives[0])
            if self._running:
                self._run(max(self._cycles, _CYCLES_AT_STOP))
                outcome, at_rest = self._run(_FIRST_SLICE)
                if at_rest and outcome.messages:
                    warnings.warn(outcome.messages, stacklevel=2)
        finally:
            self._session, self._links, self._running = None, {}, False

    def _loaded(self) -> Session:
        if self._session is None:
            raise Error("error: no program is loaded; call load() first")
        return self._session

    def _bus(self, port: int | str) -> _Bus:
        self._loaded()
        if isinstance(port, str):
            port = self.get_port_id(port)
        if port not in range(len(self._buses)):
            raise Error(f"error: no port has the id {port!r}")
        return self._buses[port]

    def _run(self, cycles: int) -> tuple[Outcome, bool]:
        """Also says whether the machine stood still."""
        outcome = self._loaded().run(cycles, allow_deadlock=True, progress=False)
        before, self._cycles = self._cycles, outcome.cycles
        for link in self._links.values():
            link.deliver()
        return outcome, outcome.cycles == before

    def _advance(self, cycles: int, awaited: Task) -> None:
        if not self._running:
            raise Error("error: the program is not running; call run() before waiting for it")
        outcome, at_rest = self._run(cycles)
        if awaited.done or not at_rest:
            return
        if not _another_thread_may_send():
            raise Error(f"error: the machine has come to rest, and the port {awaited.bus.name!r} has given "
                        f"{awaited.moved} of {awaited.count} wavelets\n{outcome.messages}".rstrip())
        self._turn.wait(0.1)
