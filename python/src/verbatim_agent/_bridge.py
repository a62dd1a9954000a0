"""A process that serves the library, and calls back for the tools and the listeners that are written in Python.

Each line is one JSON message. The other end is in `src/frontends/bridge/`.
"""

import itertools
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from ._errors import VerbatimError
from ._hooks import Hooks
from ._jobs import Jobs, stop
from ._options import as_json, words
from ._process import Process, parse


class Bridge:
    def __init__(
        self,
        jobs: Jobs,
        hooks: Hooks,
        durability: object = None,
        watch: Callable[[str, Any], None] = lambda _listener, _value: None,
    ) -> None:
        """`watch` hears what the listeners do, but at once. It must not block."""
        self._jobs = jobs
        self._hooks = hooks
        self._watch = watch
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._awaited: dict[int, Future[Any]] = {}
        self._ending: VerbatimError | None = None
        self._job = jobs.start(words("_bridge", {"json": True, "durability": durability}), self._read)

    def start(self, method: str, *args: object, options: Mapping[str, object] | None = None) -> Future[Any]:
        """Calls a method of the runtime, or as `session.<name>` one of the open session."""
        id = next(self._ids)
        call = {"id": id, "method": method, "args": args}
        line = as_json(call if options is None else {**call, "options": options})
        reply: Future[Any] = Future()
        with self._lock:
            if self._ending:
                raise self._ending
            self._awaited[id] = reply
        self._job.process.write(line)
        return reply

    def wait(self, reply: Future[Any]) -> Any:
        """Gives a call's result, once the listeners have heard all that came before it."""
        with self._jobs.interruptible():
            result = reply.result()
            self._hooks.catch_up()
        return result

    def call(self, method: str, *args: object, options: Mapping[str, object] | None = None) -> Any:
        return self.wait(self.start(method, *args, options=options))

    def end(self) -> None:
        """Lets the process exit, and does not wait for that."""
        self._job.process.close_input()

    def close(self) -> None:
        """Cancels what is still running, and waits for the process to exit."""
        with self._jobs.interruptible():
            stop([self._job])

    def _read(self, process: Process) -> None:
        self._hooks.start()
        try:
            for line in process.lines(None):
                self._take(process, line)
        finally:
            self._fail_calls(process.failure())
            process.close_input()
            self._hooks.end()

    def _take(self, process: Process, line: bytes) -> None:
        try:
            message = parse(line)
        except VerbatimError as error:
            # The runtime could not start.
            self._fail_calls(error)
            return
        except ValueError:
            # An empty line, half a line from a process that was killed, or what a plugin printed.
            return

        match message:
            case {"listener": listener, "value": value}:
                self._watch(listener, value)
                self._hooks.hear(listener, value)
            case {"id": id, "function": name, "value": value}:
                threading.Thread(target=self._answer, args=(process, id, name, value), daemon=True).start()
            case {"replyTo": id, "result": result}:
                self._take_awaited(id).set_result(result)
            case {"replyTo": id, "failure": {"code": code, "message": text}}:
                self._take_awaited(id).set_exception(VerbatimError(code, text))

    def _answer(self, process: Process, id: int, name: str, value: object) -> None:
        try:
            line = as_json({"replyTo": id, "result": self._hooks.call(name, value)})
        # Even `sys.exit()` in a tool needs a reply, or the turn would wait for ever.
        except BaseException as error:
            failure = f"{type(error).__name__}: {error}".encode(errors="replace").decode()
            line = as_json({"replyTo": id, "failure": failure})
        process.write(line)

    def _take_awaited(self, id: int) -> Future[Any]:
        with self._lock:
            return self._awaited.pop(id)

    def _fail_calls(self, error: VerbatimError) -> None:
        with self._lock:
            self._ending = self._ending or error
            unanswered, self._awaited = self._awaited, {}
        for reply in unanswered.values():
            reply.set_exception(error)
