"""Keyword arguments, and the words of the command line that they become."""

import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Literal, TypedDict

from ._declared import SWITCHES, CompositionSettings, StrPath, TurnSettings
from ._errors import VerbatimError


class Composition(CompositionSettings, total=False):
    """The flags of `verbatim replay` that change what it runs."""

    trust_project: bool | None
    append_system: str | None


class ReplayOptions(Composition, total=False):
    """The flags of `verbatim replay`. Those after `run_tools` need it."""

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


class Settings(TurnSettings, total=False):
    """The flags of `verbatim resume`."""

    trust_project: bool | None
    durability: Literal["process", "power"] | None


class RunOptions(Settings, total=False):
    """The flags of `verbatim run`. `None` is the same as leaving one out."""

    cwd: StrPath | None
    attach: Sequence[StrPath] | None
    resume: str | None
    continue_: bool | None
    commands: bool | None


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
