"""Edits to the script that the check or the metric runs."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ralph_tui.evidence import definitions, recipes
from ralph_tui.evidence.recipes import Recipes
from ralph_tui.journal.records import Weakening

Versions = Callable[[str], list[str]]
"""A file's text at the start, and now."""

_RUNNERS = re.compile(r"(?:.*/)?(?:sh|bash|zsh|python[\d.]*|node|ruby|perl|env|uv|npx|run|\w+=.*|-.*)$")
# `python app.py` as a check runs the very thing that is to be fixed.
_CHECKING_NAME = re.compile(r"check|test|lint|verif|valid|grade|\bci\b|\.sh$", re.IGNORECASE)


def find(commands: Sequence[str], edited: Collection[str], versions: Versions) -> Iterator[Weakening]:
    for path, words in dict.fromkeys(_programs(commands)):
        if path in edited and _changes_the_check(path, words, versions):
            yield Weakening(what=f"the check's own script in {path} was edited", paths=(path,))


def of_metric(command: str, edited: Collection[str], versions: Versions) -> Iterator[Weakening]:
    """Whatever its name, the program that prints the number is the one that measures."""
    for program, words in dict.fromkeys(_programs([command])):
        for path in {program, f"{program.replace('.', '/')}.py"}.intersection(edited):
            if _changes_the_metric(path, words, versions):
                yield Weakening(what=f"the script that measures, in {path}, was edited", paths=(path,))


def _changes_the_metric(path: str, arguments: Sequence[str], versions: Versions) -> bool:
    if path.endswith("Makefile"):
        old, new = map(recipes.make_rules, versions(path))
        if not all(recipes.is_same_rule(_commands(old, name), _commands(new, name)) for name in arguments):
            return True
    return not path.endswith(("Makefile", "package.json")) or _changes_the_check(path, arguments, versions)


def _programs(commands: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The file behind each command, and the command's arguments."""
    folder = ""
    for part in re.split(r"[;&|()\n]+", "\ncd /\n".join(commands)):
        words = [word.strip("'\"") for word in part.split()]
        while words and _RUNNERS.match(words[0]):
            words.pop(0)
        if len(words) == 2 and words[0] == "cd":
            folder = posixpath.join(folder, words[1]).lstrip("/")
        elif words:
            file = {"make": "Makefile", **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")}
            yield posixpath.normpath(posixpath.join(folder, file.get(words[0], words[0]))), tuple(words[1:])


def _changes_the_check(path: str, arguments: Sequence[str], versions: Versions) -> bool:
    before, after = versions(path)
    if path.endswith("package.json"):
        return _changes_a_script(arguments, recipes.npm_scripts(before), recipes.npm_scripts(after))
    if path.endswith("Makefile"):
        return _changes_a_rule(arguments, recipes.make_rules(before), recipes.make_rules(after))
    return bool(_CHECKING_NAME.search(path)) and not definitions.TEST.search(before)


def _changes_a_script(arguments: Sequence[str], old: Recipes, new: Recipes) -> bool:
    inner = _checking(old, recipes.npm_reach(old, arguments))
    return any(old.get(name) != new.get(name) for name in (*arguments, *inner))


def _changes_a_rule(arguments: Sequence[str], old: Recipes, new: Recipes) -> bool:
    inner = _checking(old, recipes.make_reach(old, recipes.make_calls(" ".join(["make", *arguments]), old)))
    return not all(
        recipes.is_same_rule(_commands(old, target), _commands(new, target))
        for target in (*filter(_CHECKING_NAME.search, arguments), *inner)
    )


def _checking(old: Recipes, reached: set[str]) -> list[str]:
    """The recipes that check. Build steps may change, since the original tests catch a cheat there."""
    return [
        name for name in reached if recipes.checks(name, old[name]) and not recipes.builds(name, old[name])
    ]


def _commands(rules: Recipes, target: str) -> str:
    return re.sub(r"(?m)^[^\t][^;\n]*", "", rules.get(target, "").replace("\\\n", " "))
