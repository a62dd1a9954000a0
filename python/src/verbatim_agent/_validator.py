"""All that the SDK needs of pydantic, which is imported only when a program uses it."""

import inspect
import json
import re
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, get_type_hints

from ._errors import VerbatimError

MAX_REPORTED_FAULTS = 10
FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class Validator:
    """A type that pydantic knows, such as a model or a dataclass. `subject` names it in an error."""

    def __init__(self, shape: Any, subject: str) -> None:
        self._pydantic = _import_pydantic(subject)
        if isinstance(shape, dict | str | self._pydantic.BaseModel):
            raise VerbatimError("usage", f'{subject} must be a type. A JSON Schema goes in "output_schema".')
        try:
            self._adapter = self._pydantic.TypeAdapter(shape)
            self.schema: dict[str, Any] = self._adapter.json_schema()
        except self._pydantic.PydanticUserError as error:
            raise _not_json(subject, error) from error

    def parse(self, text: str) -> Any:
        return self._adapter.validate_json(text)

    def with_output(self, result: dict[str, Any]) -> dict[str, Any]:
        """Parses a result's answer. A worker cannot run the type's validators, so an answer may fail them only here."""
        if "output" not in result:
            return result
        try:
            # The text has the exact digits, where JavaScript has rounded a long integer.
            return {**result, "output": self.parse(_without_fence(result["text"]))}
        except self._pydantic.ValidationError as error:
            message = f"The answer does not match the output schema: {_describe_faults(error)}."
            others = {name: value for name, value in result.items() if name != "output"}
            return {**others, "status": "failed", "error": {"code": "output_schema", "message": message}}

    def mismatch(self, value: object) -> str | None:
        """Tells the model why a value does not fit."""
        try:
            self.parse(json.dumps(value))
        except self._pydantic.ValidationError as error:
            return _describe_faults(error)
        return None


class Arguments(Validator):
    """The parameters of a function, as one JSON object."""

    def __init__(self, function: Callable[..., Any], subject: str) -> None:
        pydantic = _import_pydantic(subject)
        # The model must not be able to replace an argument that the program has bound.
        bound = function.keywords if isinstance(function, partial) else {}
        parameters = [it for it in inspect.signature(function).parameters.values() if it.name not in bound]
        if any(it.kind not in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY) for it in parameters):
            raise VerbatimError("usage", f'{subject} must take each argument by name, or be given "parameters".')

        # A field is known by its alias, because pydantic keeps names such as `json` and `schema` for itself.
        self._names = {f"field_{index}": it.name for index, it in enumerate(parameters)}
        config = {"alias_generator": self._names.__getitem__, "extra": "forbid"}
        try:
            hints = get_type_hints(unwrapped(function), include_extras=True)
            fields = {
                field: (hints.get(it.name, Any), ... if it.default is it.empty else it.default)
                for field, it in zip(self._names, parameters, strict=True)
            }
            model = pydantic.create_model("Arguments", __config__=config, **fields)
        except (NameError, TypeError, pydantic.PydanticUserError) as error:
            raise _not_json(subject, error) from error
        super().__init__(model, subject)

    def keywords(self, value: object) -> dict[str, Any]:
        return {self._names[field]: argument for field, argument in self.parse(json.dumps(value))}


def unwrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function that has the name, the docstring and the type hints."""
    return function.func if isinstance(function, partial) else function


def to_json(value: object) -> str:
    """Also writes pydantic models, dataclasses and dates, for which it needs pydantic."""
    return json.dumps(value, ensure_ascii=False, default=_to_plain)


def _without_fence(answer: str) -> str:
    fenced = FENCED.fullmatch(answer.strip())
    return fenced[1] if fenced else answer


def _to_plain(value: object) -> object:
    pydantic = _import_pydantic(f"A result of the type {type(value).__name__}")
    return pydantic.TypeAdapter(Any).dump_python(value, mode="json")


def _describe_faults(error: Any) -> str:
    return "; ".join(map(_describe_fault, error.errors()[:MAX_REPORTED_FAULTS]))


def _describe_fault(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: {fault['msg']}" if place else str(fault["msg"])


def _not_json(subject: str, error: Exception) -> VerbatimError:
    cause = str(error).partition("\n")[0]
    return VerbatimError("usage", f"{subject} needs types that JSON can express: {cause}")


def _import_pydantic(subject: str) -> ModuleType:
    try:
        import pydantic
    except ImportError as error:
        raise VerbatimError("usage", f"{subject} needs pydantic. Install it with: pip install pydantic") from error
    if pydantic.VERSION.startswith("1."):
        raise VerbatimError("usage", f"{subject} needs pydantic 2, and {pydantic.VERSION} is installed.")
    return pydantic
