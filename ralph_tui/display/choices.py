"""Questions that come with choices, as a planner is told to ask them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display.phrases import without_markup

_QUESTION = re.compile(r"(?:#+ )?Q?\d{1,2}[.):] +(.+)")
_CHOICE = re.compile(r"(?:[-*] +)?\(?[a-hA-H][.)] +(.+)")
_RECOMMENDED = re.compile(r"\s*[(\[]\W*recommended\W*[)\]]", re.IGNORECASE)


class Question(NamedTuple):
    text: str
    choices: list[str]
    recommended: int
    """The index of the choice that is marked so, or else of the first."""


def read(asked: str) -> list[Question]:
    """Return the numbered questions in an agent's words. The result is empty unless each has choices."""
    groups: list[list[str]] = []
    for line in filter(None, map(str.strip, without_markup(asked).split("\n"))):
        if found := _QUESTION.fullmatch(line):
            groups.append([found[1]])
        elif groups and (found := _CHOICE.fullmatch(line)):
            groups[-1].append(found[1])
        elif groups:
            groups[-1][-1] += f" {line}"
    return [_question(*group) for group in groups] if all(len(group) > 2 for group in groups) else []


def answer(questions: Sequence[Question], chosen: Sequence[int], more: str = "") -> str:
    """Return the answers as a message that is clear by itself."""
    pairs = enumerate(zip(questions, chosen, strict=True), 1)
    lines = [f"{number}. {question.text} → {question.choices[index]}" for number, (question, index) in pairs]
    return "\n".join([*lines, *([f"And this, which outranks those: {more}"] if more else [])])


def _question(text: str, *choices: str) -> Question:
    recommended = next((index for index, choice in enumerate(choices) if _RECOMMENDED.search(choice)), 0)
    return Question(text, [_RECOMMENDED.sub("", choice) for choice in choices], recommended)
