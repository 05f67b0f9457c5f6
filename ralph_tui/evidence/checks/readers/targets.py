"""Telling whether make, just, mise or cargo gave up at a failing target. None says what it left undone."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from ralph_tui.evidence.checks.reading import matches

MISE_FAILED = re.compile(r"\[([^\[\]]+)\] (?:ERROR task failed|exited with status \d+)$")
MISE_WENT_ON = re.compile(r"(?:mise )?ERROR \d+ task\(s\) failed:$")
_MAKE = r"g?make(?:\[\d+\])?: "
_MAKE_FAILED = re.compile(rf"{_MAKE}\*\*\* (?:\[(?:[^\s\]]+ )?([^\]]+)\] |No rule to make|Waiting for)")
_MAKE_WENT_ON = re.compile(rf"{_MAKE}Target .* not remade because of errors")
_JUST_FAILED = re.compile(r"error: [Rr]ecipe `([^`]+)` (?:failed|was terminated)")
_MISE_RUN = re.compile(r"(?:^|[ /])mise (?:run |r )?")
_MAKE_RUN = re.compile(r"(?:^|[ /])g?make(?: |$)")
_JUST_RUN = re.compile(r"(?:^|[ /])just(?: |$)")
_GOAL = re.compile(r"[A-Za-z_][\w./:-]*")
_REDIRECTION = re.compile(r"\d?[<>|&]")
# The quotes are gone, so a word that begins with `$(` is followed by the rest of that substitution.
_TAKES_VALUE = re.compile(r"-[CfIoWE]|--(?:(?:working-)?directory|(?:make|just)?file|cd|env|output)|.*\$\(.*")
_KEEP_GOING = re.compile(r"-[Bersw]*k[a-zA-Z]*\d*|--keep-going")
_COLLECTIVE = frozenset({"all", "check", "ci", "default", "verify"})

_CARGO_FAILED = re.compile(r"error: (?:doc)?test failed, to rerun pass [`'](.+)[`']$")
_CARGO_WENT_ON = re.compile(r"    `(-.+)`$")
_CARGO_RUN = re.compile(r"(?:^|[ /])cargo (?:\+\S+ )?(?:test|t) ")
_CARGO_TARGET = re.compile(r"--(?:lib|doc|(?:bin|test|example|bench)(?:=.*)?)")
_CARGO_PACKAGE = re.compile(r"-p.*|--package(?:=.*)?")
_CARGO_SEVERAL = re.compile(r"--(?:bins|tests|examples|benches|all-targets|workspace|all)|.*[*?].*")


class _Call(NamedTuple):
    """One start of make, just or mise."""

    goals: list[str]
    keeps_going: bool


def task_runner_gave_up(commands: list[str], lines: list[str]) -> bool:
    """Tell whether make, just or mise failed in a target that others may have been waiting behind."""
    return _make_gave_up(commands, lines) or _just_gave_up(commands, lines) or _mise_gave_up(commands, lines)


def failed_short_of_tests(commands: list[str], lines: list[str]) -> bool:
    """Tell whether a target such as `check`, which commonly ends with tests, failed or was not reached."""
    failed = {name for notice in (_MAKE_FAILED, _JUST_FAILED, MISE_FAILED) for name in _failed(notice, lines)}
    goals = {goal for call in _calls(_MAKE_RUN, commands) for goal in call.goals[-1:]} - {"all", "default"}
    return bool(failed) and bool((failed | goals) & _COLLECTIVE)


def _make_gave_up(commands: list[str], lines: list[str]) -> bool:
    calls = _calls(_MAKE_RUN, commands)
    if (calls and all(call.keeps_going for call in calls)) or matches(_MAKE_WENT_ON, lines):
        return False
    return bool(_failed(_MAKE_FAILED, lines) - {(call.goals or ["all"])[-1] for call in calls})


def _just_gave_up(commands: list[str], lines: list[str]) -> bool:
    last = set()
    for call in _calls(_JUST_RUN, commands):
        # A path after a recipe's name is its argument, and a module's name comes before its recipe's.
        recipes = [goal.rpartition(":")[2] for goal in call.goals if not {".", "/"} & {*goal}]
        last.add((recipes or ["default"])[-1])
    return bool(_failed(_JUST_FAILED, lines) - last)


def _mise_gave_up(commands: list[str], lines: list[str]) -> bool:
    alone = _calls(_MISE_RUN, [text for text in commands if ":::" not in text])
    asked = {(call.goals or ["default"])[0] for call in alone}
    return not matches(MISE_WENT_ON, lines) and bool(_failed(MISE_FAILED, lines) - asked)


def _failed(notice: re.Pattern[str], lines: list[str]) -> set[str]:
    return {found[1] or "" for found in matches(notice, lines)}


def _calls(start: re.Pattern[str], commands: list[str]) -> list[_Call]:
    return [_call(words) for words in _arguments(start, commands)]


def _arguments(start: re.Pattern[str], commands: list[str]) -> list[list[str]]:
    rests = [text[found.end() :].split() for text in commands if (found := start.search(text))]
    return [list(takewhile(lambda word: not _REDIRECTION.match(word), words)) for words in rests]


def _call(words: list[str]) -> _Call:
    goals: list[str] = []
    keeps_going = False
    for before, word in pairwise(["", *words]):
        # The quotes are gone, so the words after `ARGS=` may be part of its value.
        if goals and "=" in word and not word.startswith("-"):
            break
        keeps_going |= bool(_KEEP_GOING.fullmatch(word))
        if _GOAL.fullmatch(word) and not _TAKES_VALUE.fullmatch(before):
            goals.append(word)
    return _Call(goals, keeps_going)


def cargo_gave_up(commands: list[str], lines: list[str]) -> bool:
    """Tell whether a test binary failed that others may have been waiting behind. Doctests come last."""
    failed = _failed(_CARGO_FAILED, lines) - _failed(_CARGO_WENT_ON, lines) - {"--doc"}
    # make and just show each command that they run.
    calls = _arguments(_CARGO_RUN, [*commands, *(line for line in lines if line.startswith("cargo "))])
    return any(not any(_selects_only(target, words) for words in calls) for target in failed)


def _selects_only(target: str, words: list[str]) -> bool:
    """Tell whether cargo's arguments pick this target, such as `-p shop --test cart`, and no other."""
    options = list(takewhile(lambda word: word != "--", words))
    targets, packages, several = (
        sum(bool(kind.fullmatch(word)) for word in options)
        for kind in (_CARGO_TARGET, _CARGO_PACKAGE, _CARGO_SEVERAL)
    )
    is_named = target.split()[-1:] in ([word.rpartition("=")[2]] for word in options)
    return is_named and targets == 1 and not several and (packages == 1 or not target.startswith("-p "))
