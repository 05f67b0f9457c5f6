"""Why a tool call may not run, in words that the agent reads and the runner reads back."""

import re

# A CLI puts its own lead before some refusals. A command's output begins with its exit code.
_WORDING = re.compile(
    r"(?:<tool_use_error>)?(?:PreToolUse:\S+ hook error: |Tool execution blocked: )?"
    r"ralph-cockpit refused this call: (.*?)"
    r"(?: The operator can allow `(.*)`\.)?(?:</tool_use_error>)?$",
    re.DOTALL,
)


class Refusal(Exception):
    def __init__(self, reason: str, entry: str | None = None) -> None:
        self.reason = reason
        self.entry = entry
        """What would have to be in allowed_commands, if that is the obstacle."""

    def __str__(self) -> str:
        remedy = f" The operator can allow `{self.entry}`." if self.entry else ""
        return f"ralph-cockpit refused this call: {self.reason}{remedy}"


def uncheckable(what: str) -> Refusal:
    return Refusal(f"{what} cannot be checked. Write the command more plainly, or as several calls.")


def found_in(text: str) -> Refusal | None:
    found = _WORDING.match(text.strip())
    return Refusal(found[1], found[2]) if found else None
