"""The recipes of task runners: the scripts of a package.json, and the rules of a Makefile or a justfile."""

import json
import re
from collections.abc import Mapping

Recipes = Mapping[str, str]
"""The text of each script, or of all the rules for each target."""

_RULE = re.compile(
    r"(?m)^(?P<targets>[^\s#:=][^\n#:=]*)::?(?![:=])(?:\\\n|.)*(?:\n(?:(?:#.*)?\n)*[\t ](?:\\\n|.)*)*\n?"
)
_VARIABLE = re.compile(r"(?m)^(?:export +)?(\w+) *[:?+]?= *(.*)")
_CHECKING_TOOL = re.compile(
    r"(?<![\w.-])(?:pytest|unittest|doctest|tox|nox|ruff|mypy|pyright|flake8|jest|vitest|mocha|ava|tape?|uvu"
    r"|jasmine|karma|cypress|c8|nyc|tsc|biome|[\w-]+lint|ctest|rspec|phpunit|bats|shellcheck|--test|--check"
    r"|(?:go|cargo|dotnet|mix|swift|bun|deno|ng|playwright|mvn|gradlew?|p?npm|yarn|make)\W{1,4}"
    r"(?:test|vet|clippy|nextest))(?![\w.-])"
)
_BUILDING_NAME = re.compile(
    r"^(?:pre|post)?(?:all$|build|compile|bundle|gen|install|setup|deps|clean)|[./%$]"
)
_COMPILER_INPUT = re.compile(
    r"(?!.*test)[\w./-]+\.(?:[cho]|cc|[ch]pp|cxx)|-[lIL][\w./-]+|-std=[\w+]+|-pthread|\\"
)


def npm_scripts(package: str) -> Recipes:
    try:
        return {name: str(text) for name, text in json.loads(package)["scripts"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def rules(file: str) -> Recipes:
    """Return the text of the rules for each target in a Makefile or a justfile."""
    found: dict[str, str] = {}
    for rule in _RULE.finditer(file):
        for target in rule["targets"].lstrip("@").split():
            found[target] = found.get(target, "") + rule[0].rstrip("\n") + "\n"
    return found


def prerequisites(rule: str) -> list[str]:
    return " ".join(re.findall(r"(?m)^[^\s#:][^#:\n]*:+([^;\n]*)", rule.replace("\\\n", " "))).split()


def commands_of(rule: str, file: str = "") -> str:
    """Return a rule's lines as a shell script, with the values of the plain variables in `file`."""
    values = {"MAKE": "make"} | {name: value.strip("\"' ") for name, value in _VARIABLE.findall(file)}
    lines = re.sub(r"(?m)^[^\t ][^;\n]*;?", "", rule.replace("\\\n", " "))
    lines = re.sub(r"(?m)^[\t ]*[@+-]*", "", lines)
    lines = re.sub(r"(?<!\$)\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}", lambda v: values.get(v[1] or v[2], ""), lines)
    return lines.replace("$$", "$")


def runs_a_checker(text: str) -> bool:
    return bool(_CHECKING_TOOL.search(text))


def only_builds(name: str, text: str) -> bool:
    """Tell whether this recipe or script builds, so that it changes along with the code."""
    is_building = _BUILDING_NAME.search(name) or re.search(rf"\$@|-o ?{re.escape(name)}(?!\S)", text)
    return bool(is_building) and not runs_a_checker(text)


def without_compiler_inputs(text: str) -> list[str]:
    """Return a recipe's words except source files and libraries, which a fix may need to add to a build."""
    return [word for word in text.split() if not _COMPILER_INPUT.fullmatch(word.strip("()"))]
