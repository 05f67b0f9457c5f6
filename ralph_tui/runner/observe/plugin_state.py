"""The state file of Claude Code's Ralph plugin. It looks like YAML, but the plugin reads it with sed."""

import re
from typing import NamedTuple

from ralph_tui.system import clock
from ralph_tui.system.files import decode

_PARTS = re.compile(r"\s*---[ \t]*\n(.*?\n|)---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
_KEY = re.compile(r"(?m)^(?:active|iteration|session_id|max_iterations|completion_promise|started_at):")


class PluginState(NamedTuple):
    active: bool
    iteration: int
    max_iterations: int
    """The plugin's limit, where 0 means none."""
    promise: str | None
    prompt: str
    session: str | None
    started_at: float | None

    @property
    def brief_keys(self) -> dict[str, str]:
        given = {"task": self.prompt, "max_iterations": str(self.max_iterations)}
        given["completion_promise"] = self.promise or ""
        return {key: value for key, value in given.items() if value}


def read(data: bytes) -> PluginState:
    """Parse a state file. Raises ValueError, with the reason, if the data is not one."""
    head, body = _parts(data)
    fields = {key: _value(head, key) for key in ("iteration", "max_iterations")}
    if bad := [key for key, value in fields.items() if not re.fullmatch(r"[0-9]{1,9}", value or "")]:
        raise ValueError(f"it has no number for {bad[0]}")
    promise = re.sub(r"</?promise>", "", _value(head, "completion_promise") or "null")
    return PluginState(
        active=_value(head, "active") != "false",
        iteration=int(fields["iteration"] or 0),
        max_iterations=int(fields["max_iterations"] or 0),
        promise=None if promise == "null" else promise or None,
        prompt=body.strip(),
        session=_value(head, "session_id"),
        started_at=clock.from_iso(_value(head, "started_at") or ""),
    )


def rewritten(data: bytes, lines: dict[str, str], prompt: str | None) -> bytes:
    """Return the state file with these values and this prompt. All else stays, but lines end in LF."""
    head, body = _parts(data)
    for key, value in lines.items():
        found = _line(key).search(head)
        before, after = (head[: found.start()], head[found.end() :]) if found else (head, "\n")
        head = f"{before}{key}: {value}{after}"
    if prompt is not None:
        # The plugin would take such a line for one of its own, and then delete the file as corrupt.
        if found := _KEY.search(prompt):
            raise ValueError(f"no line of the prompt may begin with {found[0]} Indent that line")
        body = f"\n{prompt}\n"
    return f"---\n{head}---\n{body}".encode()


def _parts(data: bytes) -> tuple[str, str]:
    found = _PARTS.fullmatch(decode(data, errors="replace"))
    if found is None:
        raise ValueError("it has no front matter")
    return found[1], found[2]


def _line(key: str) -> re.Pattern[str]:
    """Return the pattern for a key's line. A quoted value may run over indented lines."""
    return re.compile(rf"(?m)^{key}:(.*(?:\n[ \t]+\S.*)*)")


def _value(head: str, key: str) -> str | None:
    found = _line(key).search(head)
    value = " ".join(found[1].split()) if found else ""
    return (value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value) or None
