"""The processes that a client has running, so that all of them can be ended from any thread."""

import atexit
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ._errors import VerbatimError
from ._process import Process

T = TypeVar("T")

# Seconds that a cancelled command has to end its tools and its turn.
GRACE_SECONDS = 15.0


@dataclass(frozen=True)
class Job(Generic[T]):
    process: Process
    outcome: futures.Future[T]


def stop(jobs: Sequence[Job[Any]]) -> None:
    """Cancels the jobs, kills those that outlast the grace, and waits until each has its outcome."""
    for job in jobs:
        job.process.cancel()
    deadline = time.monotonic() + GRACE_SECONDS
    for job in jobs:
        job.process.end(max(0, deadline - time.monotonic()))
    futures.wait([job.outcome for job in jobs])


class Jobs:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], clean_up: Callable[[], None]) -> None:
        """`clean_up` is called on closing, once the processes have ended."""
        self._clean_up = clean_up
        self._command = command
        self._env = env
        self._lock = threading.Lock()
        self._running: set[Job[Any]] = set()
        self._is_closed = False
        # No signal from the terminal reaches the processes, so an agent would otherwise work on after Python has gone.
        atexit.register(self.close)

    def start(self, words: Sequence[str], read: Callable[[Process], T]) -> Job[T]:
        """`read` has a thread of its own, so the process never waits for a caller who is busy or interrupted."""
        with self._lock:
            if self._is_closed:
                raise VerbatimError("closed", "This Verbatim has been closed.")
            job: Job[T] = Job(Process([*self._command, *words], self._env), futures.Future())
            threading.Thread(target=self._follow, args=(job, read), daemon=True).start()
            self._running.add(job)
        return job

    def call(self, words: Sequence[str], read: Callable[[Process], T]) -> T:
        with self.interruptible():
            return self.start(words, read).outcome.result()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self._stop_all()
            raise

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self._stop_all()
        self._clean_up()
        atexit.unregister(self.close)

    def _stop_all(self) -> None:
        with self._lock:
            jobs = list(self._running)
        stop(jobs)

    def _follow(self, job: Job[T], read: Callable[[Process], T]) -> None:
        try:
            job.outcome.set_result(read(job.process))
        except Exception as error:
            job.process.cancel()
            job.process.end(GRACE_SECONDS)
            job.outcome.set_exception(error)
        finally:
            with self._lock:
                self._running.discard(job)
