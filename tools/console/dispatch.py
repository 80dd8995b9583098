"""Makes a function an operation: arguments checked, role enforced, caller logged."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import msgspec
from flask import g
from werkzeug.exceptions import BadRequest, Forbidden, NotFound

from edge.site.operators import acting_as

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
Method = Literal["GET", "POST"]  # GET is for viewers too


@dataclass(frozen=True)
class Operation:
    method: Method
    function: Callable[..., Any]
    arguments: type[msgspec.Struct]
    done: str  # what the console says afterwards


OPERATIONS: dict[str, Operation] = {}


def operation(method: Method, name: str, done: str = "") -> Callable[[FunctionT], FunctionT]:
    def register(function: FunctionT) -> FunctionT:
        fields = [
            (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
            for p in inspect.signature(function).parameters.values()
        ]
        arguments = msgspec.defstruct(function.__name__, fields, forbid_unknown_fields=True)
        OPERATIONS[name] = Operation(method, function, arguments, done)
        return function

    return register


def require_administrator() -> None:
    if g.account.role != "administrator":
        raise Forbidden("This needs the administrator role.")


def perform(method: Method, name: str, given: object) -> Any:
    found = OPERATIONS.get(name)
    if found is None or found.method != method:
        raise NotFound(f"There is no operation {method} {name}.")
    if method == "POST":
        require_administrator()
    try:
        arguments = msgspec.structs.asdict(msgspec.convert(given, found.arguments, strict=False))
    except msgspec.ValidationError as error:
        raise BadRequest(str(error)) from error
    if any(isinstance(value, str) and "\0" in value for value in arguments.values()):
        raise BadRequest("Text cannot hold a NUL character.")
    with acting_as(g.source):
        return found.function(**arguments)


def filled(fields: Mapping[str, str]) -> dict[str, str]:
    """A form or a query, without the fields that were left empty."""
    return {name: text for name, text in fields.items() if text.strip() and name != "csrf_token"}
