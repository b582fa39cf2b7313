"""Dataclasses to and from the control API's camelCase JSON."""

import re
from dataclasses import fields
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin

from sandbox.errors import BadRequest


@cache
def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def to_json(instance: Any) -> dict[str, Any]:
    return {camel_case(item.name): getattr(instance, item.name) for item in fields(instance)}


def checked_fields(dataclass_type: Any, document: object) -> dict[str, Any]:
    """Constructor arguments. A misspelt fault would let a test pass untested, so it is refused."""
    if not isinstance(document, dict):
        raise BadRequest("the body must be a JSON object")
    known = {camel_case(item.name): item for item in fields(dataclass_type) if item.init}
    for name, value in document.items():
        if name not in known:
            raise BadRequest(f"unknown field {name}: use one of {', '.join(known)}")
        if not _fits(value, known[name].type):
            raise BadRequest(f"{name} cannot be {value!r}")
    return {known[name].name: value for name, value in document.items()}


def _fits(value: object, annotation: Any) -> bool:
    if isinstance(annotation, UnionType):
        return any(_fits(value, option) for option in get_args(annotation))
    if get_origin(annotation) is list:
        return isinstance(value, list) and all(_fits(v, get_args(annotation)[0]) for v in value)
    if annotation in (int, float):
        return type(value) in (int, annotation) and isinstance(value, int | float) and value >= 0
    return isinstance(value, get_origin(annotation) or annotation)
