"""Reading an agent's JSON, whose shape is not ours to rely on."""

import json
from typing import Any

Json = dict[str, Any]
_LARGEST_NUMBER = 1e15


class UnreadableError(Exception):
    """A line is not JSON, or not in the shape that its type promises."""


class Fields:
    """A JSON object. A field that is missing, or of another type, raises UnreadableError."""

    __slots__ = ("raw",)

    def __init__(self, raw: object) -> None:
        if not isinstance(raw, dict):
            raise UnreadableError("an object was expected")
        self.raw: Json = raw

    @classmethod
    def parse(cls, line: str) -> "Fields":
        try:
            # JavaScript may cut a string in the middle of a character, which msgspec would refuse.
            return cls(json.loads(line))
        except (ValueError, RecursionError):
            raise UnreadableError("it is not JSON") from None

    def text(self, name: str, default: str | None = None) -> str:
        if isinstance(value := self.raw.get(name), str):
            return value
        if value is None and default is not None:
            return default
        raise UnreadableError(f"{name} is not text")

    def number(self, name: str) -> float:
        """Return a numeric field, or 0 if it is missing."""
        if not isinstance(value := self.raw.get(name) or 0, (int, float)) or not abs(value) < _LARGEST_NUMBER:
            raise UnreadableError(f"{name} is not a number")
        return value

    def total(self, *names: str) -> int:
        return int(sum(map(self.number, names)))

    def part(self, name: str, required: bool = True) -> "Fields":
        value = self.raw.get(name)
        return Fields(value if value or required else {})

    def parts(self, name: str) -> list["Fields"]:
        if not isinstance(value := self.raw.get(name), list):
            raise UnreadableError(f"{name} is not a list")
        return list(map(Fields, value))
