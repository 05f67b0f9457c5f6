"""The scripts of a package.json and the rules of a Makefile: which of them check, and which call which."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase

Recipes = Mapping[str, str]
"""The text of each script, or of all the rules for each target."""

MAKE_RULE = re.compile(
    r"(?m)^(?P<targets>[^\s#:=][^\n#:=]*)::?(?![:=])(?:\\\n|.)*(?:\n(?:(?:#.*)?\n)*\t(?:\\\n|.)*)*\n?"
)
_CHECKING_NAME = re.compile(r"test|spec|check|lint|type|verify|\bci\b")
_CHECKING_TOOL = re.compile(
    r"(?<![\w.-])(?:pytest|unittest|tox|nox|ruff|mypy|pyright|flake8|pylint|jest|vitest|mocha|ava|tape?|uvu"
    r"|jasmine|karma|cypress|c8|nyc|tsc|biome|[\w-]+lint|ctest|rspec|phpunit|bats|shellcheck|--test|--check"
    r"|(?:go|cargo|dotnet|mix|swift|bun|deno|ng|playwright|mvn|gradlew?) (?:test|vet|clippy|nextest))"
    r"(?![\w.-])"
)
_BUILDING_NAME = re.compile(
    r"^(?:pre|post)?(?:all$|build|compile|bundle|gen|install|setup|deps|clean)|[./%$]"
)
_LAUNCHER = re.compile(
    r"\b(?:p?npm|yarn|bun|run-[sp]|concurrently|turbo|nx|lerna|npm_execpath)\b|--run\b|\bnr "
)
_MAKE = re.compile(r"(?:\bg?make\b|\$[({]MAKE[)}])(.*)")
# What a fix may well add to a line that both compiles the tests and runs them.
_COMPILER_INPUT = re.compile(r"(?<!\S)(?:(?!\S*test)[\w./-]+\.(?:[cho]|cc|[ch]pp|cxx)|-[lI][\w./-]+)(?!\S)")


def npm_scripts(package: str) -> Recipes:
    try:
        return {name: str(text) for name, text in json.loads(package)["scripts"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def make_rules(makefile: str) -> Recipes:
    rules: dict[str, str] = {}
    for rule in MAKE_RULE.finditer(makefile):
        for target in rule["targets"].split():
            rules[target] = rules.get(target, "") + rule[0].rstrip("\n") + "\n"
    return rules


def checks(name: str, text: str) -> bool:
    return bool(_CHECKING_NAME.search(name)) or runs_a_checker(text)


def runs_a_checker(text: str) -> bool:
    return bool(_CHECKING_TOOL.search(text))


def builds(name: str, text: str) -> bool:
    """Such a recipe changes along with the code."""
    return bool(_BUILDING_NAME.search(name) or re.search(rf"\$@|-o ?{re.escape(name)}(?!\S)", text))


def is_same_rule(before: str, now: str) -> bool:
    """Whether at most the compiler's inputs differ."""
    return _COMPILER_INPUT.sub("", before).split() == _COMPILER_INPUT.sub("", now).split()


def npm_calls(command: str) -> list[str]:
    """Each word that may name a script, or several as in `run-s unit:*`."""
    if not _LAUNCHER.search(command):
        return []
    return re.findall(r"(?:\b(?:p?npm|yarn|bun):)?([\w*][\w:*./-]*)", command)


def make_calls(command: str, rules: Recipes) -> list[str]:
    """Each word that may name a target. A bare `make` means the first."""
    first = [target for target in rules if not target.startswith(".")][:1]
    calls = (re.split(r"[;&|]", arguments)[0].split() for arguments in _MAKE.findall(command))
    return [name for words in calls for name in [w for w in words if w in rules] or first]


def npm_reach(scripts: Recipes, names: Iterable[str]) -> set[str]:
    """These scripts, with all that they call and their hooks."""

    def called(name: str) -> list[str]:
        return [f"pre{name}", f"post{name}", *npm_calls(scripts[name])]

    return _reach(scripts, names, called)


def make_reach(rules: Recipes, targets: Iterable[str]) -> set[str]:
    """These targets, with all that they need or make."""

    def called(target: str) -> list[str]:
        text = rules[target].replace("\\\n", " ")
        needed = re.findall(r"(?m)^[^\t#:\n]+:+([^;\n]*)", text)
        return [*" ".join(needed).split(), *make_calls(text, rules)]

    return _reach(rules, targets, called)


def _reach(recipes: Recipes, names: Iterable[str], called: Callable[[str], list[str]]) -> set[str]:
    reached: set[str] = set()
    waiting = list(names)
    while waiting:
        word = waiting.pop()
        meant = [name for name in recipes if fnmatchcase(name, word)] if "*" in word else [word]
        for name in meant:
            if name in recipes and name not in reached:
                reached.add(name)
                waiting += called(name)
    return reached
