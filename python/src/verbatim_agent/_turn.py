from collections.abc import Iterator, Mapping
from concurrent import futures
from queue import SimpleQueue
from typing import Any, Generic, Self, TypeVar, cast

from ._bridge import Bridge
from ._hooks import Hooks
from ._jobs import Jobs
from ._library_options import library_options
from .shapes import Delta, Event, OutputResult, Result

T = TypeVar("T")
R_co = TypeVar("R_co", bound=Mapping[str, object], covariant=True)

WATCHED = ("onEvent", "onDelta")


class _Turn(Generic[R_co]):
    session: str
    """The id of its session."""

    def __init__(self, jobs: Jobs, prompt: str, options: Mapping[str, Any]) -> None:
        self._jobs = jobs
        self._parts: SimpleQueue[Event | Delta | None] = SimpleQueue()
        self._opened: futures.Future[str] = futures.Future()
        self._hooks = Hooks(options)
        self._result: R_co | None = None
        described = library_options(options, self._hooks)
        described["listeners"] = list({*described["listeners"], *WATCHED})

        with jobs.interruptible():
            self._bridge = Bridge(jobs, self._hooks, options.get("durability"), self._watch)
            try:
                self._reply = self._bridge.start("run", prompt, options=described)
            except Exception:
                self._bridge.close()
                raise
            self._reply.add_done_callback(self._end)
            # By its first event the command has accepted the options.
            futures.wait([self._opened, self._reply], return_when=futures.FIRST_COMPLETED)
        self.session = self._opened.result() if self._opened.done() else str(self.result()["session"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Leaving the block cancels the turn."""
        self._bridge.close()

    def __iter__(self) -> Iterator[Event]:
        """Each event once, as it is committed. A second loop goes on where the first left off."""
        return (cast(Event, part) for part in self._read() if "seq" in part)

    def parts(self) -> Iterator[Event | Delta]:
        """The pieces of each reply and the events, as they come. Leaving the loop cancels the turn."""
        with self:
            yield from self._read()

    def text(self) -> Iterator[str]:
        """The pieces of each reply's text, as they come. Leaving the loop cancels the turn."""
        with self:
            for part in self._read():
                if part["type"] == "text":
                    yield cast(Delta, part)["text"]

    def result(self) -> R_co:
        """Waits for the turn to end."""
        if self._result is None:
            self._result = cast(R_co, self._hooks.with_output(self._bridge.wait(self._reply)))
        return self._result

    def cancel(self) -> R_co:
        """Stops the turn, its tools and its descendants. A turn that has already ended keeps its result."""
        self._bridge.close()
        return self.result()

    def _read(self) -> Iterator[Event | Delta]:
        while True:
            with self._jobs.interruptible():
                part = self._parts.get()
            if part is None:
                # The mark of the end stays for the next reader.
                self._parts.put(None)
                self.result()
                return
            yield part

    def _watch(self, listener: str, part: Any) -> None:
        if listener == "onEvent" and not self._opened.done():
            self._opened.set_result(part["session"])
        if listener in WATCHED:
            self._parts.put(part)

    def _end(self, _reply: object) -> None:
        self._parts.put(None)
        self._bridge.end()


class Turn(_Turn[Result]):
    """A running turn, from `Verbatim.stream`. It goes on whether or not it is read."""


class OutputTurn(_Turn[OutputResult[T]]):
    """A running turn that was given `output`."""
