"""Iterations that write only prose or only tests, when the brief asks for something else."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import paths, subjects

Filler = Literal["prose", "tests"]

_MAKE = (
    r"\b(?:(?:re)?write|add|update|improve|create|draft|produce|generate|expand|extend|edit|revise|finish"
    r"|complete|fix|maintain|keep|bring|raise|increase|build|polish|fill|give|get|make)\b"
    r"(?: (?!and |then |with |in |from )\S+){0,5}? "
)
_ASKS: dict[Filler, re.Pattern[str]] = {
    "prose": re.compile(
        r"(?i)^(?:document|translate|summari[sz]e|research|describe|explain|proofread|audit|investigate)\b"
        rf"|{_MAKE}\S*(?:docs?|documentation|readmes?|manuals?|guides?|tutorials?|changelog|articles?"
        r"|reports?|essays?|chapters?|posts?|specs?|specifications?|summar(?:y|ies)|wiki|book|novel|\.md)\b"
        r"|\bin the (?:docs|documentation|manual|readme)$"
        r"|(?:写|补充|完善|更新|翻译|生成).{0,12}(?:文档|报告|教程|文章)"
    ),
    "tests": re.compile(
        rf"(?i)^(?:test|cover)\b|{_MAKE}(?:tests?|specs|coverage)\b(?! pass| green)"
        r"|(?:写|补|加|提高).{0,12}(?:测试|覆盖率)"
    ),
}
_ASKS_FOR_CODE = re.compile(
    r"(?i)^(?:implement|fix|build|port|refactor|migrate|rewrite|add|create|make|develop|pick|choose)\b"
    r"|实现|修复|重构"
)


def of(changed: Collection[str], brief: Brief, task: str | None) -> Filler | None:
    if not changed or brief.mode != "real":
        return None
    if all(map(paths.is_prose, changed)):
        is_wanted = paths.allows_only(brief, paths.is_prose) or _asks("prose", brief, task)
        return None if is_wanted else "prose"
    if all(paths.is_test(path) or paths.is_prose(path) for path in changed):
        return None if paths.tests_may_change(brief) or _asks("tests", brief, task) else "tests"
    return None


def _asks(kind: Filler, brief: Brief, task: str | None) -> bool:
    return asks_for_just(kind, brief.goal) or asks_for_just(kind, task or "")


@lru_cache(maxsize=8)
def asks_for_just(kind: Filler, goal: str) -> bool:
    """Tell whether the goal asks for this kind of work rather than for code.

    Only the first request counts, since most prompts for code go on to mention docs and tests.
    """
    for sentence in subjects.instructions(goal):
        wanted, code = _ASKS[kind].search(sentence), _ASKS_FOR_CODE.search(sentence)
        if wanted or code:
            is_afterthought = wanted and code and re.search(r"\b(?:and|then)\b", sentence[: wanted.start()])
            return bool(wanted and not is_afterthought)
    return False
