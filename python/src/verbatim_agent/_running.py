"""The calls that run agents. `Verbatim` adds those that read and manage the store."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, Literal, TypeVar, Unpack, cast, overload

from . import shapes
from ._bridge import Bridge
from ._declared import StrPath, TurnSettings
from ._hooks import Hooks
from ._jobs import Jobs
from ._library_options import library_options
from ._options import (
    ConfigOptions,
    EnqueueOptions,
    EvalOptions,
    OpenOptions,
    RunOptions,
    Settings,
    Task,
    as_json,
    known,
    optional,
    words,
)
from ._session import Session
from ._turn import OutputTurn, Turn
from ._validator import Validator

T = TypeVar("T")


class Running:
    _jobs: Jobs

    @overload
    def run(self, prompt: str, **options: Unpack[RunOptions]) -> shapes.Result: ...
    @overload
    def run(self, prompt: str, *, output: type[T], **options: Unpack[RunOptions]) -> shapes.OutputResult[T]: ...
    def run(self, prompt: str, *, output: Any = None, **options: Unpack[RunOptions]) -> Any:
        """Runs one turn, with `resume` in an older session. A turn that fails is a result, not an exception.

        `output` is a pydantic model, or another type that pydantic knows. A completed turn's `output` then has it.
        """
        return self._with_hooks("run", prompt, options={**known(options, RunOptions), "output": output})

    @overload
    def stream(self, prompt: str, **options: Unpack[RunOptions]) -> Turn: ...
    @overload
    def stream(self, prompt: str, *, output: type[T], **options: Unpack[RunOptions]) -> OutputTurn[T]: ...
    def stream(self, prompt: str, *, output: Any = None, **options: Unpack[RunOptions]) -> Any:
        """Starts one turn, and returns once its session is open.

        for piece in verbatim.stream("Tell me a story.").text():
            print(piece, end="")
        """
        kind = Turn if output is None else OutputTurn
        return kind(self._jobs, prompt, {**known(options, RunOptions), "output": output})

    @overload
    def open(self, **options: Unpack[OpenOptions]) -> Session[shapes.Result]: ...
    @overload
    def open(self, *, output: type[T], **options: Unpack[OpenOptions]) -> Session[shapes.OutputResult[T]]: ...
    def open(self, *, output: Any = None, **options: Unpack[OpenOptions]) -> Any:
        """Opens a session for several turns. Use it in a `with` block, or close it when you are done."""
        return Session(self._jobs, {**known(options, OpenOptions), "output": output})

    @overload
    def resume(self, session: str, **options: Unpack[Settings]) -> shapes.Result: ...
    @overload
    def resume(self, session: str, *, output: type[T], **options: Unpack[Settings]) -> shapes.OutputResult[T]: ...
    def resume(self, session: str, *, output: Any = None, **options: Unpack[Settings]) -> Any:
        """Goes on with no prompt: takes an answered approval and waiting mail, and stays for the last wake-up."""
        return self._with_hooks("resume", session, options={**known(options, Settings), "output": output})

    def compact(self, session: str, *, focus: str | None = None, **options: Unpack[Settings]) -> shapes.Result:
        """Replaces a session's older history by a summary. `focus` tells the model what to attend to."""
        given = {**known(options, Settings), "focus": focus}
        return cast(shapes.Result, self._with_hooks("compact", session, options=given))

    def send(
        self,
        session: str,
        text: str,
        *,
        kind: Literal["followup", "steer", "context"] | None = None,
        id: str | None = None,
    ) -> None:
        """Leaves input in the mailbox of a session, whoever has it open. A repeated `id` is delivered once."""
        self._library("send", session, text, options={"kind": kind, "id": id})

    def cancel(self, session: str) -> shapes.Cancellation:
        """Stops a session, whichever process runs it, and takes back its follow-ups and wake-ups."""
        return cast(shapes.Cancellation, self._json("cancel", {}, session))

    def approvals(self, session: str | None = None) -> list[shapes.Approval]:
        """The approvals that wait for an answer, in one session or in the whole store."""
        return cast(list[shapes.Approval], self._json("approvals", {}, *optional(session)))

    def answer(
        self, approval: str, answer: Literal["once", "session", "refuse"], *, reason: str | None = None
    ) -> shapes.Answered:
        """Answers an approval that waits. `reason` tells the model why it was refused."""
        return cast(shapes.Answered, self._json("answer", {"reason": reason}, approval, answer))

    def enqueue(
        self,
        tasks: str | Sequence[str | Task],
        *,
        wait: bool = False,
        output: type[Any] | None = None,
        **options: Unpack[EnqueueOptions],
    ) -> shapes.Enqueued:
        """Leaves a prompt, or a list of tasks, for the workers. With `wait`, it also gives each task's result."""
        shared = dict(known(options, EnqueueOptions))
        validator = None if output is None else Validator(output, '"output"')
        if validator:
            shared = {"native_output": True, **shared, "output_schema": validator.schema}

        # The flags read a setting's words, such as "none". All else goes in the lines.
        flags = {name: shared.pop(name) for name in list(shared) if name in TurnSettings.__annotations__}
        lines = b"".join(_task_line(task, shared) for task in ([tasks] if isinstance(tasks, str) else tasks))
        enqueued = self._json("enqueue", {**flags, "file": "-", "wait": wait}, stdin=lines)
        if validator and wait:
            enqueued["results"] = [result and validator.with_output(result) for result in enqueued["results"]]
        return cast(shapes.Enqueued, enqueued)

    def eval(self, tasks: StrPath, **options: Unpack[EvalOptions]) -> shapes.Evaluation:
        """Runs the tasks of a YAML file with each preset and model, and scores them."""
        return cast(shapes.Evaluation, self._with_hooks("eval", tasks, options=known(options, EvalOptions)))

    def config(self, **options: Unpack[ConfigOptions]) -> shapes.ConfigReport:
        """The composition that a session with these options would have, and which layer set each value."""
        return cast(shapes.ConfigReport, self._library("config", options=known(options, ConfigOptions)))

    def _with_hooks(self, method: str, *args: object, options: Mapping[str, Any]) -> Any:
        """Calls a method of the library that runs turns."""
        hooks = Hooks(options)
        described = library_options(options, hooks)
        with closing(Bridge(self._jobs, hooks, options.get("durability"))) as bridge:
            return hooks.with_output(bridge.call(method, *args, options=described))

    def _library(self, method: str, *args: object, options: Mapping[str, Any] | None = None) -> Any:
        """Calls a method of the library that runs no turn."""
        described = None if options is None else library_options(options)
        with closing(Bridge(self._jobs, Hooks({}))) as bridge:
            return bridge.call(method, *args, options=described)

    def _json(self, command: str, options: Mapping[str, object], *positionals: object, stdin: bytes = b"") -> Any:
        """Runs a command, and gives its JSON."""
        arguments = words(command, {"json": True, **options}, *positionals)
        return self._jobs.call(arguments, lambda process: process.json(stdin))


def _task_line(task: str | Task, shared: Mapping[str, object]) -> bytes:
    own = known(task, Task) if isinstance(task, Mapping) else {"prompt": task}
    return as_json(library_options({**shared, **own}))
