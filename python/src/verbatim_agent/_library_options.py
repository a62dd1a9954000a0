"""Keyword arguments, and the options of the library that they become."""

import base64
from collections.abc import Mapping
from typing import Any

from ._declared import TurnSettings
from ._hooks import HOOK_OPTIONS, Hooks
from ._options import camel_case

# The process is started with these, so they are not options of a session.
OF_THE_PROCESS = ("durability",)

# The bridge reads the word "none" of a setting that has a flag. These have none.
TAKEN_BACK_BY_NULL = ("output_schema", "tool_filter")


def library_options(options: Mapping[str, Any], hooks: Hooks | None = None) -> dict[str, Any]:
    plain = {
        camel_case(name): _value(name, value)
        for name, value in options.items()
        if value is not None and name not in (*HOOK_OPTIONS, *OF_THE_PROCESS)
    }
    return {**plain, **(hooks.describe() if hooks else {})}


def _value(name: str, value: Any) -> object:
    if name == "attach":
        images = value if isinstance(value, list | tuple) else [value]
        return [{"base64": base64.b64encode(it).decode()} if isinstance(it, bytes) else it for it in images]
    is_emptied = name in TurnSettings.__annotations__ and value in ([], ())
    is_lifted = name in TAKEN_BACK_BY_NULL and value == "none"
    return None if is_emptied or is_lifted else value
