"""The packages that a change adds to a project's manifests."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ralph_tui.system.files import decode
from ralph_tui.workspace import merge, patches
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git

_NAME = re.compile(r"[A-Za-z][\w.-]*")
_TABLE = re.compile(r"(?i).*dependenc(?:ies|y-groups)|require(?:s|-dev)?|(?:dev-)?packages")
_GROUPED = ("optional-dependencies", "dependency-groups")
_STRUCTURED = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml", "Pipfile")
_BY_LINE = {
    r".*requirements.*\.(?:txt|in)": r"^([A-Za-z][\w.-]*)",
    r"go\.mod": r"^(?:require)?[ \t]+(\S+) v\S+[ \t]*$",
    r"Gemfile|.*\.gemspec": r"""(?:^\s*gem|_dependency)[ (]*["']([^"']+)""",
    r"pom\.xml": r"<dependency>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>([^<]+)",
    r"build\.gradle(?:\.kts)?": r"""(?i)(?:implementation|api|only)[ (]*["']([^"':]+:[^"':]+)""",
    r".*\.[cf]sproj": r'<PackageReference\s+Include="([^"]+)',
    r"mix\.exs": r'\{:(\w+),\s*"',
}


def added(git: Git, old: str, new: str, changed: Sequence[Change]) -> tuple[str, ...]:
    """Return the packages that the manifests among these changes name in `new`, and not in `old`.

    A file with conflict markers names the packages of both sides.
    """
    manifests = [change.raw_path for change in changed if _is_manifest(posixpath.basename(change.path))]

    def packages(tree: str) -> set[str]:
        texts = patches.contents(git, tree, manifests).items()
        return {
            name
            for path, data in texts
            for side in set(merge.sides_of(data))
            for name in named_in(decode(path, "replace"), decode(side, "replace"))
        }

    return tuple(sorted(packages(new) - packages(old)))


def named_in(path: str, text: str) -> set[str]:
    name = posixpath.basename(path)
    if name in _STRUCTURED:
        with suppress(ValueError, RecursionError):
            return set(_in_tables(json.loads(text) if name.endswith(".json") else tomllib.loads(text)))
    patterns = (pattern for file, pattern in _BY_LINE.items() if re.fullmatch(file, name))
    return {found for pattern in patterns for found in re.findall(pattern, text, re.MULTILINE)}


def _is_manifest(name: str) -> bool:
    return name in _STRUCTURED or any(re.fullmatch(file, name) for file in _BY_LINE)


def _in_tables(node: object) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else ():
        if key in _GROUPED and isinstance(value, dict):
            yield from (name for group in value.values() for name in _in_table(group))
        else:
            yield from _in_table(value) if _TABLE.fullmatch(key) else _in_tables(value)


def _in_table(table: object) -> Iterator[str]:
    if isinstance(table, dict):
        yield from table
    for entry in table if isinstance(table, list) else ():
        if isinstance(entry, str) and (name := _NAME.match(entry)):
            yield name[0]
