"""What crosses between two machines: one JSON object on each line, over the input and output of `serve`.

Both need the same version, which the server gives in its greeting.
"""

from importlib.metadata import version

from msgspec import Raw, Struct

GREETING = b"ralph-cockpit serves "
VERSION = f"version {version('ralph-cockpit')}"
ANOTHER_VERSION = "it has another version of ralph-cockpit. Install the same on both machines."


class Call(Struct):
    id: int
    operation: str
    """The name of the request's class."""
    request: Raw = Raw(b"{}")


class Answer(Struct, omit_defaults=True):
    id: int
    result: Raw = Raw(b"null")
    error: str | None = None
    exit_code: int = 1
