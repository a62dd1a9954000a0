"""The Python code that a session calls: its tools, listeners and callbacks, and the check of its answers."""

import contextvars
import threading
from collections.abc import Callable, Mapping
from functools import partial
from queue import Queue
from typing import Any

from ._errors import VerbatimError
from ._options import camel_case
from ._tool import Tool, as_tools, call_and_wait
from ._validator import Validator

LISTENERS = ("on_event", "on_child_event", "on_delta", "on_output", "on_progress")
CALLBACKS = ("on_approval", "on_question")
HOOK_OPTIONS = (*LISTENERS, *CALLBACKS, "tools", "output")

Function = Callable[[Any], Any]


class Hooks:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._listeners = _functions_among(options, LISTENERS)
        self._callbacks = _functions_among(options, CALLBACKS)
        self._tools = as_tools(options.get("tools") or ())
        self._output = None if options.get("output") is None else Validator(options["output"], '"output"')
        self._functions = self._functions_by_name()

        # The functions run in other threads, and still see the caller's context variables.
        self._context = contextvars.copy_context()
        self._unheard: Queue[tuple[str, object] | None] = Queue()
        self._listening = threading.Thread(target=self._context.copy().run, args=(self._listen,), daemon=True)
        self._error: BaseException | None = None

    def describe(self) -> dict[str, Any]:
        """The options by which the bridge knows what it can call."""
        described: dict[str, Any] = {"listeners": list(self._listeners), "callbacks": list(self._callbacks)}
        if self._tools:
            described["tools"] = [tool._describe() for tool in self._tools]
        if self._output:
            described["output"] = self._output.schema
        return described

    def with_output(self, result: Any) -> Any:
        """Makes a result's `output` a value of the type that was asked for."""
        return self._output.with_output(result) if self._output else result

    def call(self, name: str, value: object) -> object:
        return self._context.copy().run(self._functions[name], value)

    def start(self) -> None:
        self._listening.start()

    def hear(self, listener: str, value: object) -> None:
        if listener in self._listeners:
            self._unheard.put((listener, value))

    def end(self) -> None:
        self._unheard.put(None)

    def catch_up(self) -> None:
        """Waits for the listeners, and raises what one of them or a callback has raised."""
        # A listener may itself call the session, and cannot wait for its own end.
        if threading.current_thread() is self._listening:
            return
        self._unheard.join()
        error, self._error = self._error, None
        if error:
            raise error

    def _listen(self) -> None:
        """Listeners have one thread, so they hear things in order and hold up no reply."""
        while heard := self._unheard.get():
            listener, value = heard
            self._call_noting_error(self._listeners[listener], value)
            self._unheard.task_done()
        self._unheard.task_done()

    def _call_noting_error(self, function: Function, value: object) -> object:
        try:
            return call_and_wait(function, value)
        except BaseException as error:
            self._error = self._error or error
            return None

    def _functions_by_name(self) -> dict[str, Function]:
        functions: dict[str, Function] = {
            name: partial(self._call_noting_error, callback) for name, callback in self._callbacks.items()
        }
        for tool in self._tools:
            functions.update(_functions_of(tool))
        if self._output:
            functions["output"] = self._output.mismatch
        return functions


def _functions_of(tool: Tool[..., Any]) -> dict[str, Function]:
    return {
        f"check {tool.name}": tool._mismatch,
        f"needsApproval {tool.name}": tool._is_approval_needed,
        f"run {tool.name}": tool._run,
    }


def _functions_among(options: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Function]:
    given = {name: options[name] for name in names if options.get(name) is not None}
    for name, function in given.items():
        if not callable(function):
            raise VerbatimError("usage", f"The option {name!r} must be a function.")
    return {camel_case(name): function for name, function in given.items()}
