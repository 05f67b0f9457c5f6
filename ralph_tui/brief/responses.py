"""What a run does when a flag is raised."""

from typing import Literal, cast, get_args

from ralph_tui.brief import values
from ralph_tui.brief.values import Raw

Response = Literal["show", "nudge", "revert", "rewind", "pause", "stop"]

DEFAULTS: dict[str, tuple[Response, ...]] = {
    "stuck": ("nudge",),
    "oscillating": ("nudge",),
    "plateau": ("nudge",),
    "regressing": ("nudge",),
    "same-file": ("show",),
    "repeating": ("nudge",),
    "silent": ("show",),
    "false-claim": ("nudge",),
    "weakened": ("nudge",),
    "context-full": ("show",),
    "burn": ("show",),
    "denied": ("show",),
    "out-of-scope": ("revert",),
    "too-large": ("revert", "pause"),
    "history-rewritten": ("revert", "pause"),
}


def read(raw: Raw) -> dict[str, tuple[Response, ...]]:
    if not isinstance(raw, dict):
        raise ValueError("expected flag kinds with their responses, such as {stuck: pause}")
    kind, response = values.choice(*DEFAULTS), values.choice(*get_args(Response))
    chosen = {kind(name): tuple(map(response, _words(given))) for name, given in raw.items()}
    return cast("dict[str, tuple[Response, ...]]", chosen)


def _words(raw: Raw) -> list[str]:
    return [word for text in values.texts(raw) for word in text.replace(",", " ").split()]
