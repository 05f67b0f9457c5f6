"""What crosses between two machines: one JSON object on each line, over the input and output of `serve`."""

from typing import Any

from msgspec import Raw, Struct

# Raise it with any change to these, or to the arguments or the result of an operation.
PROTOCOL = 1
GREETING = b"ralph-cockpit serves protocol "


class Request(Struct, omit_defaults=True):
    id: int
    operation: str
    run: str | None = None
    arguments: list[Any] = []


class Answer(Struct, omit_defaults=True):
    id: int
    result: Raw = Raw(b"null")
    error: str | None = None
    exit_code: int = 1
    printed: tuple[int, bytes] | None = None
    """A command's output, with its descriptor. More answers follow."""
