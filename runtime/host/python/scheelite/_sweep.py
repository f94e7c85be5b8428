"""One program over a grid of parameters, or a list of them."""

from __future__ import annotations

import itertools
import os
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Iterator, Mapping

import numpy as np

from ._display import Meter, Progress
from ._library import Error
from ._reference import Comparison, Reference
from ._session import Path, Session, folders

Hook = Callable[[Session, "dict[str, Any]"], Any]


@dataclass(frozen=True)
class Variant:
    """One point of a sweep: its cycles if it ran to the end, and what was wrong with it, if any."""

    params: dict[str, Any]
    cycles: int | None = None
    error: str | None = None

    @property
    def ok(self) -> bool:
        return self.error is None


def _prepare(hook: Hook, session: Session, params: dict[str, Any]) -> None:
    try:
        hook(session, params)
    except Error:
        raise
    except Exception as error:
        raise Error(f"prepare raised {type(error).__name__}: {error}".rstrip(": ")) from None


def _try(session: Session, params: dict[str, Any], check: Hook | None,
         comparison: Comparison | None, cycles: int | None) -> Variant:
    outcome = session.run(cycles, progress=False)
    if not outcome.finished:
        return Variant(params, error=outcome.messages or "the run did not finish")
    if comparison and (difference := comparison.difference()):
        return Variant(params, outcome.cycles, difference)
    try:
        verdict = check(session, params) if check else None
    except AssertionError as error:
        return Variant(params, outcome.cycles, str(error) or "the check failed")
    passed = verdict is None or np.all(verdict)
    return Variant(params, outcome.cycles, None if passed else "the check failed")


def _variants_of(grid: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(grid, Mapping):
        for name, values in grid.items():
            if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
                raise Error(f"error: the grid needs a list of values for {name}, not {values!r}")
        return [dict(zip(grid, values)) for values in itertools.product(*grid.values())]
    listed = list(grid)
    for params in listed:
        if not isinstance(params, Mapping):
            raise Error(f"error: a variant is a dictionary of params, not {params!r}")
    return [dict(params) for params in listed]


def sweep(path: Path, grid: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]], /, *,
          prepare: Hook | None = None, check: Hook | None = None, reference: Path | None = None,
          cycles: int | None = None, jobs: int | None = None, progress: Progress = None,
          **fixed: Any) -> list[Variant]:
    """Builds, runs and checks every combination of a grid's values, or each dictionary of a list,
    `jobs` at a time.

    `prepare(session, params)` loads the inputs, and fails a variant by raising. `check(session, params)`
    fails one by returning false or by a failed assertion. `reference` is a kernel that is run as C on
    the same inputs; a variant fails unless the arrays that both have end with the same bits. `progress`
    is as for Session.run, and counts variants. Further keywords go to each Session. Returns the right
    variants, fastest first, then the others.
    """
    wanted = _variants_of(grid)
    for name in fixed.keys() & itertools.chain.from_iterable(wanted):
        raise Error(f"error: {name} is given both in the grid and as a keyword")
    running: set[Session] = set()
    abandoned = False
    options: dict[str, Any] = {"threads": 1, **fixed}
    lock = threading.Lock()
    native = Reference(reference, folders(fixed.get("lib", ()))) if reference else None
    shared = {name: value for name, value in fixed.items()
              if name not in ("timing", "threads", "debug", "flags", "lib")}

    @contextmanager
    def watched(session: Session) -> Iterator[Session]:
        with session:
            with lock:
                running.add(session)
                if abandoned:
                    session.interrupt()
            try:
                yield session
            finally:
                with lock:
                    running.remove(session)

    def attempt(params: dict[str, Any]) -> Variant:
        try:
            with watched(Session(path, params, **options)) as session:
                if prepare:
                    _prepare(prepare, session, params)
                comparison = native.begin({**shared, **params}, session) if native else None
                return _try(session, params, check, comparison, cycles)
        except Error as error:
            return Variant(params, error=str(error))

    meter = Meter(progress, lambda done: f"{done} of {len(wanted)} variants")
    with meter, closing(native) if native else nullcontext(), \
            ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0))) as pool:
        try:
            futures = [pool.submit(attempt, params) for params in wanted]
            left = set(futures)
            while left:
                done, left = wait(left, meter.interval, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                meter.show(len(futures) - len(left))
            variants = [future.result() for future in futures]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            # After Ctrl-C or a hook's exception, the pool would wait for the runs under way.
            with lock:
                abandoned = True
                for session in running:
                    session.interrupt()
    return sorted(variants, key=lambda variant: (not variant.ok, variant.cycles or 0))
