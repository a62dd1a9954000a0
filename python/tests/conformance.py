"""Holds the command's real output to the declared shapes, which a type checker cannot do."""

from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

T = TypeVar("T")


def shaped(value: T, shape: Any) -> T:
    faults = _faults(value, shape, "$")
    assert not faults, faults
    return value


def _faults(value: Any, shape: Any, path: str) -> list[str]:
    origin, args = get_origin(shape), get_args(shape)
    if is_typeddict(shape) and isinstance(value, dict):
        hints = get_type_hints(shape)
        missing = [f"{path}.{key} is missing" for key in shape.__required_keys__ - value.keys()]
        return missing + [it for key in hints.keys() & value for it in _faults(value[key], hints[key], f"{path}.{key}")]
    if origin is list and isinstance(value, list):
        return [it for item in value for it in _faults(item, args[0], f"{path}[]")]
    if origin is dict and isinstance(value, dict):
        return [it for key, item in value.items() for it in _faults(item, args[1], f"{path}.{key}")]
    if origin in (Union, UnionType):
        return min((_faults(value, option, path) for option in args), key=len)
    if origin is Literal:
        fits = value in args
    else:
        fits = shape is Any or type(value) is shape or (shape is float and type(value) is int)
    return [] if fits else [f"{path} is {value!r}, not {shape}"]
