"""Brace expansion, as in `src/{a,b}.py` and `{1..3}`."""

import re

from ralph_tui.guard.shell.words import Pattern

_MOST_WORDS = 200


def expand(text: str) -> list[str] | None:
    """The words that bash makes of one. None unless all of it is plain, and the result short."""
    if not re.fullmatch(r"[\w./@+=:,{}*-]+", text):
        return None
    done, waiting = [], [text]
    while waiting:
        head, brace, rest = waiting.pop().partition("{")
        if not brace:
            done.append(head)
            continue
        choices, tail = _group(rest)
        if len(choices) < 2 or len(done) + len(waiting) > _MOST_WORDS:
            return None
        waiting += [head + choice + tail for choice in reversed(choices)]
    return [Pattern(word) if "*" in word else word for word in done if word]


def _group(text: str) -> tuple[list[str], str]:
    """The choices up to the closing brace, and what follows it."""
    if numbers := re.match(r"(0|[1-9]\d?)\.\.([1-9]\d?)\}", text):
        return [str(n) for n in range(int(numbers[1]), int(numbers[2]) + 1)], text[numbers.end() :]
    choices, depth = [""], 0
    for index, sign in enumerate(text):
        depth += (sign == "{") - (sign == "}")
        if depth < 0:
            return choices, text[index + 1 :]
        if sign == "," and not depth:
            choices.append("")
        else:
            choices[-1] += sign
    return [], ""
