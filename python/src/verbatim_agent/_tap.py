"""The tap as a proxy that lives for one `with` block."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from ._jobs import Jobs, stop
from ._options import words
from ._process import Process


class TapChange(TypedDict):
    path: str
    recorded: list[str]
    sent: list[str]


class TapRequest(TypedDict):
    session: str
    request: int


class TapDifference(TapRequest):
    changes: list[TapChange]


class TapReport(TypedDict):
    ok: bool
    answered: int
    differences: list[TapDifference]
    unknown: int
    missing: list[TapRequest]


@dataclass
class Tap:
    """`url` is the base URL for an SDK. A replay has its `report` once the block has ended."""

    url: str
    report: TapReport | None = None


@contextmanager
def serve(jobs: Jobs, flags: Mapping[str, object]) -> Iterator[Tap]:
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        url: Future[str] = Future()
        arguments = words("tap", {**flags, "report": report if flags["replay"] else None})
        job = jobs.start(arguments, lambda process: _announce(process, url))
        try:
            tap = Tap(url.result())
            yield tap
        finally:
            stop([job])
        if report.exists():
            tap.report = json.loads(report.read_bytes())


def _announce(process: Process, url: Future[str]) -> None:
    """The command prints its URL as its only line."""
    for line in process.lines(b""):
        url.set_result(line.decode().strip())
    if not url.done():
        url.set_exception(process.failure())
