"""The settings that Verbatim declares. `npm run generate` writes this file, so do not edit it."""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

StrPath = str | os.PathLike[str]


class CompositionSettings(TypedDict, total=False):
    preset: str | None
    profile: str | None
    patch: Sequence[StrPath] | None
    other_setups: bool | None


class TurnSettings(CompositionSettings, total=False):
    model: str | None
    base_url: str | None
    context_window: int | Literal["none"] | None
    max_output_tokens: int | Literal["none"] | None
    reasoning_effort: str | None
    temperature: float | Literal["default"] | None
    cache_lifetime: str | None
    network: bool | None
    writable: Sequence[StrPath] | None
    allow: Sequence[str] | None
    ask: Sequence[str] | None
    deny: Sequence[str] | None
    pass_env: Sequence[str] | None
    sandbox: Literal["read-only", "workspace-write", "off"] | None
    plan: bool | None
    ssh: str | None
    ssh_config: StrPath | None
    publish: Sequence[int] | None
    system: str | None
    append_system: str | None
    tool_schemas: str | None
    max_steps: int | Literal["none"] | None
    timeout: float | Literal["none"] | None
    stall_timeout: float | None
    max_retries: int | None
    patience: float | None
    repairs: bool | None
    loop_note: int | None
    loop_limit: int | None
    keep_responses: bool | None
    record_files: bool | None
    native_output: bool | None
    wait_for_approval: bool | None
    max_depth: int | Literal["none"] | None
    max_agents: int | Literal["none"] | None
    max_running: int | Literal["none"] | None
    max_cost: float | Literal["none"] | None


class TreeLimits(TypedDict, total=False):
    maxDepth: int
    maxAgents: int
    maxRunning: int
    maxCost: float


SWITCHES = {
    "network",
    "plan",
    "repairs",
    "keep_responses",
    "record_files",
    "native_output",
    "wait_for_approval",
    "other_setups",
}
