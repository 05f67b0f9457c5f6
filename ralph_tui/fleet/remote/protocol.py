"""What crosses between two machines: one JSON object on each line, over the input and output of `serve`.

A machine refuses a request that it does not know, so adding one needs no new protocol. Changing the envelope
would: then not even the emergency stop could reach an older version.
"""

from msgspec import Raw, Struct

PROTOCOL = 1
GREETING = b"ralph-cockpit serves protocol "
UNKNOWN_REQUEST = "It does not know"


class Call(Struct):
    id: int
    operation: str
    request: Raw = Raw(b"{}")


class Answer(Struct, omit_defaults=True):
    id: int
    result: Raw = Raw(b"null")
    error: str | None = None
    exit_code: int = 1
