"""One run of the command: its pipes, its signals and how it ended."""

import json
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, cast

from ._errors import VerbatimError


class Process:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        try:
            # A session of its own has no terminal, so neither it nor a program that it starts can prompt on one.
            self._child = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True)
        except ValueError as error:
            raise VerbatimError("usage", f"An argument cannot be passed to a command: {error}.") from error
        except OSError as error:
            raise VerbatimError("cannot_start", f"Cannot start {argv[0]}: {error.strerror}.") from error
        self._stderr: deque[bytes] = deque(maxlen=20)
        self._lock = threading.Lock()
        self._input_lock = threading.Lock()
        self.is_cancelled = False

    def lines(self, stdin: bytes | None) -> Iterator[bytes]:
        """Yields the output until the process exits. Each pipe has a thread of its own, so that none fills up.

        With no `stdin`, the input stays open for `write`.
        """
        helpers = [threading.Thread(target=self._drain, daemon=True)]
        if stdin is not None:
            helpers.append(threading.Thread(target=self._feed, args=(stdin,), daemon=True))
        for helper in helpers:
            helper.start()
        with cast(IO[bytes], self._child.stdout) as stdout:
            yield from stdout
        self._child.wait()
        for helper in helpers:
            helper.join()

    def write(self, data: bytes) -> None:
        # The command may exit without reading, as it does on a wrong flag.
        with self._input_lock, suppress(BrokenPipeError):
            stdin = cast(IO[bytes], self._child.stdin)
            if not stdin.closed:
                stdin.write(data)
                stdin.flush()

    def close_input(self) -> None:
        with self._input_lock, suppress(BrokenPipeError):
            cast(IO[bytes], self._child.stdin).close()

    def output(self, stdin: bytes) -> bytes:
        return b"".join(self.lines(stdin))

    def json(self, stdin: bytes) -> Any:
        """Parses the output. The exit code is ignored, because a failed check exits with 1 and still has a result."""
        try:
            return parse(self.output(stdin))
        except ValueError:
            raise self.failure() from None

    @property
    def succeeded(self) -> bool:
        return self._child.returncode == 0

    def failure(self) -> VerbatimError:
        """Makes the error for a process that ended with neither a result nor an error in JSON."""
        if self.is_cancelled:
            return VerbatimError("cancelled", "The command was stopped before it had a result.")
        stderr = b"".join(self._stderr).decode(errors="replace").strip()
        last_line = stderr.rpartition("\n")[2]
        if last_line.startswith("verbatim: "):
            return VerbatimError("unknown", last_line.removeprefix("verbatim: "))
        code = self._child.returncode or 0
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
        return VerbatimError("unknown", f"The command {ending} and gave no result. {stderr[-2000:]}".strip())

    def cancel(self) -> None:
        # A second signal would make the command exit at once, without ending its turn.
        with self._lock:
            if not self.is_cancelled and self._child.poll() is None:
                self.is_cancelled = True
                self._child.terminate()

    def end(self, grace: float) -> None:
        """Waits for it to exit, and kills it if it does not."""
        try:
            self._child.wait(grace)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _feed(self, data: bytes) -> None:
        self.write(data)
        self.close_input()

    def _drain(self) -> None:
        with cast(IO[bytes], self._child.stderr) as stderr:
            self._stderr.extend(stderr)


def parse(data: bytes) -> Any:
    value = json.loads(data)
    # A turn that failed has an `error` too, beside its other fields.
    if isinstance(value, dict) and value.keys() == {"error"}:
        raise VerbatimError(value["error"]["code"], value["error"]["message"])
    return value
