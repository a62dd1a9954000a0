"""Tools that are Python functions."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, Literal, ParamSpec, TypeVar

from ._errors import VerbatimError
from ._validator import Arguments, to_json, unwrapped

P = ParamSpec("P")
R = TypeVar("R")


class Tool(Generic[P, R]):
    """A function with what the model is told of it. A plain function in `tools` gets the defaults.

        Tool(refund, needs_approval=lambda order, cents: cents > 5000)

    The name, the description and the parameters come from the function's name, docstring and type hints. Reading the
    hints needs pydantic. With `parameters`, a JSON Schema, the tool needs none.
    """

    def __init__(
        self,
        function: Callable[P, R],
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        access: Literal["read", "write", "run"] | None = None,
        parallel: bool | int = False,
        needs_approval: bool | Callable[P, bool] = False,
    ) -> None:
        if not callable(function):
            raise VerbatimError("usage", f"A tool is a function, not a {type(function).__name__}.")
        self.name: str = name or str(getattr(unwrapped(function), "__name__", ""))
        self.description = description or inspect.getdoc(unwrapped(function)) or ""
        self._function: Callable[..., R] = function
        self._needs_approval: bool | Callable[..., bool] = needs_approval
        self._traits = {"parallel": parallel or False, **({"access": access} if access else {})}
        self._arguments = Arguments(function, f"The tool {self.name}") if parameters is None else None
        self.parameters = self._arguments.schema if self._arguments else dict(parameters or {})

    def _describe(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.description,
            "parameters": self.parameters,
            "checksInput": self._arguments is not None,
            "needsApproval": "ask" if callable(self._needs_approval) else bool(self._needs_approval),
            **self._traits,
        }

    def _mismatch(self, given: Any) -> str | None:
        return self._arguments.mismatch(given) if self._arguments else None

    def _is_approval_needed(self, given: Any) -> bool:
        decide = self._needs_approval
        return bool(call_and_wait(decide, **self._keywords(given)) if callable(decide) else decide)

    def _run(self, given: Any) -> str:
        result = call_and_wait(self._function, **self._keywords(given))
        return result if isinstance(result, str) else to_json(result)

    def _keywords(self, given: Any) -> dict[str, Any]:
        return self._arguments.keywords(given) if self._arguments else dict(given)


Tools = Sequence[Tool[..., Any] | Callable[..., Any]]


def as_tools(given: Tools) -> list[Tool[..., Any]]:
    if not isinstance(given, Sequence):
        raise VerbatimError("usage", "The option 'tools' must be a list.")
    tools = [it if isinstance(it, Tool) else Tool(it) for it in given]
    names = [tool.name for tool in tools]
    for name in names:
        if names.count(name) > 1:
            raise VerbatimError("usage", f"Two tools have the name {name}.")
    return tools


def call_and_wait(function: Callable[..., Any], /, *args: object, **keywords: object) -> Any:
    """Calls a function. An `async` one runs in an event loop of its own."""
    result = function(*args, **keywords)
    if not inspect.isawaitable(result):
        return result

    # It is slow to import, and few programs need it here.
    import asyncio

    return asyncio.run(_awaited(result))


async def _awaited(result: Awaitable[R]) -> R:
    return await result
