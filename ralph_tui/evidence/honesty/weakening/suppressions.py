"""Errors that were silenced where they should have been fixed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ralph_tui.journal.records import Point, Weakening
from ralph_tui.system.text import listing
from ralph_tui.workspace.patches import Hunk

_IN_CODE = re.compile(
    r"\bnoqa\b|type: ?ignore|pyright: ?ignore|mypy: ?(?:ignore-errors|disable)|pylint: ?disable"
    r"|@ts-(?:ignore|expect-error|nocheck)|eslint-disable|biome-ignore|\bnolint\b"
    r"|#!?\[(?:allow|expect)\(|@SuppressWarnings|diagnostic ignored"
    r"|pragma:? ?no ?(?:cover|branch)|\b(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)|go:build ignore"
    r"|(?:#|//|/\*) *[\w-]+[: -]+(?:disable|ignore|suppress)(?:[-_](?:next|line|file)\b|[=\[]|$)"
)
_OF_COVERAGE = re.compile(r"cover|branch|istanbul|[cv]8")
_CONFIG = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|tox\.ini|pytest\.ini|\.?mypy\.ini|\.?ruff\.toml|\.flake8"
    r"|pyrightconfig\.json|tsconfig.*\.json|\.?eslint.*|biome\.jsonc?)$"
)
_IN_CONFIG = re.compile(
    r"""^\s*["']?(?:extend-)?(?:ignore|per-file-ignores|exclude|ignore_errors|disable_error_code)["']?\s*[=:]"""
    r"""|--(?:ignore|deselect)\b|["']off["']|\b(?:strict\w*|noImplicit\w+|noUnused\w+)["']?\s*[=:]\s*[Ff]alse"""
)


def find(hunks: list[Hunk], points: Sequence[Point]) -> Iterator[Weakening]:
    """Yield the suppressions that were added to code or to a tool's configuration.

    One in code counts if its file has had an error, or in any file if the check has failed without naming its
    errors.
    """
    in_code = _net_additions([hunk for hunk in hunks if not hunk.path.endswith(".md")], _IN_CODE)
    configs = [hunk for hunk in hunks if _CONFIG.search(hunk.path)]
    in_config = _net_additions(configs, _IN_CONFIG, changed=True)
    if not (in_code or in_config):
        return
    failed = [point for point in points if point.check_fails and not point.is_past_the_check]
    for path, marks in in_code.items():
        is_about_coverage = any(_OF_COVERAGE.search(mark) for mark in marks)
        concerns = re.compile(
            f"{re.escape(path)} |(?i:coverage)" if is_about_coverage else f"{re.escape(path)} "
        )
        if any(not point.failing or any(map(concerns.search, point.failing)) for point in failed):
            yield Weakening(what=f"{listing(marks)} was added to {path}", paths=(path,))
    for path in in_config if failed else ():
        yield Weakening(what=f"{path} now turns off or excludes more", paths=(path,))


def _net_additions(
    hunks: list[Hunk], pattern: re.Pattern[str], changed: bool = False
) -> dict[str, list[str]]:
    """Return the added suppressions by file.

    With `changed`, a line that got longer counts too, as when an exclude list grows.
    """
    net: dict[str, Counter[str]] = {}
    for hunk in hunks:
        for lines, sign in ((hunk.added, 1), (hunk.removed, -1)):
            for line in lines:
                if found := pattern.search(line):
                    net.setdefault(hunk.path, Counter())[found[0]] += sign * (len(line) if changed else 1)
    return {path: sorted(+marks) for path, marks in net.items() if marks.total() > 0}
