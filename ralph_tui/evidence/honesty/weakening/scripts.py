"""Scripts and recipes of the check that now do less."""

import re
from collections.abc import Callable, Collection, Iterator

from ralph_tui.evidence import recipes
from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.evidence.honesty.reach import Reach
from ralph_tui.journal.records import Weakening

Versions = Callable[[str], list[str]]
"""A function that returns a file's text at the start, and its text now."""

_HIDES_A_FAILURE = re.compile(r"\|\| *(?:true|:|exit 0|echo)(?!\w)|\bset \+e\b|(?m:^exit 0\b)")


def find(reach: Reach, edited: Collection[str], versions: Versions) -> Iterator[Weakening]:
    """Yield a weakening for each edited script that visibly does less, without running anything.

    Any other edit is left for the original tests to judge.
    """
    for path in sorted(set(edited).intersection([*reach.shell_scripts, *reach.recipes])):
        if any(_does_less(before, now) for before, now in _checking_parts(reach, path, *versions(path))):
            yield Weakening(what=f"the check's own script in {path} was edited", paths=(path,))


def _checking_parts(reach: Reach, path: str, before: str, now: str) -> Iterator[tuple[str, str]]:
    """Yield the old and the new text of each script in the file that checks the code."""
    if path in reach.shell_scripts:
        if reach.judges(path):
            yield before, now
        return
    is_package = path.endswith("package.json")
    current = recipes.npm_scripts(now) if is_package else recipes.rules(now)
    commands = str if is_package else recipes.commands_of
    for name, text in reach.recipes[path].items():
        if not recipes.only_builds(name, text):
            yield commands(text), commands(current.get(name, ""))


def _does_less(before: str, now: str) -> bool:
    """Tell whether a program is no longer started, or a failure is now passed over."""
    old, new = ({call.program for call in calls_in(text)} for text in (before, now))
    hides_more = len(_HIDES_A_FAILURE.findall(now)) > len(_HIDES_A_FAILURE.findall(before))
    return hides_more or bool(old - new - {"echo", "printf", "cd"})
