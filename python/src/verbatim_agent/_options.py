"""Keyword arguments, and the words of the command line that they become."""

import json
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, Required, TypedDict

from . import shapes
from ._declared import SWITCHES, CompositionSettings, StrPath, TurnSettings
from ._errors import VerbatimError
from ._tool import Tools


class Composition(CompositionSettings, total=False):
    """The flags of `verbatim replay` that change what it runs."""

    trust_project: bool | None
    system: str | None
    append_system: str | None


class ReplayOptions(Composition, total=False):
    """The flags of `verbatim replay`, and today's version of your tools. Those after `run_tools` need it."""

    tools: Tools | None
    current: bool | None
    cwd: StrPath | None
    update: bool | None
    junit: StrPath | None
    run_tools: bool | None
    mask: Sequence[str] | None
    skip_tool: Sequence[str] | None
    sandbox: Literal["read-only", "workspace-write", "off"] | None
    network: bool | None
    writable: Sequence[StrPath] | None
    allow: Sequence[str] | None
    deny: Sequence[str] | None
    pass_env: Sequence[str] | None


class SettingsChange(TurnSettings, total=False):
    """The settings that a session keeps."""

    tags: Mapping[str, str] | None
    output_schema: Mapping[str, Any] | Literal["none"] | None
    persona: str | None
    tool_filter: Sequence[str] | Literal["none"] | None
    read_only: bool | None
    retry_delay: float | None


class ConfigOptions(SettingsChange, total=False):
    cwd: StrPath | None
    trust_project: bool | None


class Settings(SettingsChange, total=False):
    """The options of every call that opens a session."""

    trust_project: bool | None
    durability: Literal["process", "power"] | None
    keys: Mapping[str, str] | None
    tools: Tools | None
    without: Sequence[str] | None
    mcp_servers: Mapping[str, Any] | None
    on_event: Callable[[shapes.Event], object] | None
    on_child_event: Callable[[shapes.Event], object] | None
    on_delta: Callable[[shapes.Delta], object] | None
    on_output: Callable[[shapes.LiveOutput], object] | None
    on_approval: Callable[[shapes.ApprovalRequest], shapes.ApprovalAnswer | Awaitable[shapes.ApprovalAnswer]] | None
    on_question: Callable[[shapes.Question], str | Awaitable[str | None] | None] | None
    ask_about: Sequence[Literal["hosts", "agents"]] | None


class _Start(TypedDict, total=False):
    """Where a session starts from."""

    cwd: StrPath | None
    resume: str | None
    continue_: bool | None
    messages: Sequence[shapes.Message] | None


class OpenOptions(Settings, _Start, total=False):
    only_prompted: bool | None


class RunOptions(Settings, _Start, total=False):
    """The options of `run` and `stream`. `None` is the same as leaving one out."""

    attach: Sequence[StrPath | bytes] | None
    commands: bool | None


class EnqueueOptions(SettingsChange, _Start, total=False):
    attach: Sequence[StrPath] | None


class Task(EnqueueOptions, total=False):
    """A prompt for the workers, with settings of its own."""

    prompt: Required[str]


class EvalOptions(Settings, total=False):
    presets: Sequence[str] | None
    models: Sequence[str] | None
    repeats: int | None
    jobs: int | None
    results: StrPath | None
    export: StrPath | None
    on_progress: Callable[[shapes.EvalProgress], object] | None


class ExperimentOptions(TypedDict, total=False):
    """The flags that every experiment takes."""

    model: str | None
    base_url: str | None
    max_cost: float | None
    max_requests: int | None
    profile: str | None
    trust_project: bool | None


def known(options: Mapping[str, object], shape: type) -> Mapping[str, object]:
    """Refuses other names here, because the command would take some, such as `help`, and print something else."""
    for name in options:
        if name not in shape.__annotations__:
            raise VerbatimError("usage", f"There is no option {name!r}.")
    return options


def words(command: str, options: Mapping[str, object], *positionals: object) -> list[str]:
    """No value can pass for a flag: each is joined to its own by `=`, or comes after `--`."""
    flags = [word for name, value in options.items() for word in _flag(name, value)]
    return [*command.split(), *flags, "--", *map(_text, positionals)]


def optional(word: str | None) -> list[str]:
    return [] if word is None else [word]


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


def as_json(value: object) -> bytes:
    """One line of JSON, in which a path is its text."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
        # Node takes these two for the end of a line.
        return f"{text}\n".replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").encode()
    except UnicodeEncodeError as error:
        raise VerbatimError("usage", "A text holds a lone surrogate, which UTF-8 cannot carry.") from error
    except (TypeError, ValueError) as error:
        raise VerbatimError("usage", f"An argument cannot be written as JSON: {error}.") from error


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"it is a {type(value).__name__}")


def _flag(name: str, value: object) -> list[str]:
    flag = name.rstrip("_").replace("_", "-")
    if value is None:
        return []
    if value is True:
        return [f"--{flag}"]
    if value is False:
        # A resumed session keeps its switches, so turning one off takes a flag.
        return [f"--no-{flag}"] if name in SWITCHES else []
    if isinstance(value, str | int | float | os.PathLike):
        return [f"--{flag}={_text(value)}"]
    # Any other object would be written as its repr, and a rule that is garbled so would deny nothing.
    if not isinstance(value, Sequence) or isinstance(value, bytes):
        raise VerbatimError("usage", f"The option {name!r} cannot be a {type(value).__name__}.")
    if not value and name != "attach":
        return [f"--{flag}=none"]
    return [f"--{flag}={_text(item)}" for item in value]


def _text(value: object) -> str:
    if isinstance(value, float):
        # The command reads no exponent, and str(0.00001) has one.
        return format(Decimal(str(value)), "f")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
