"""Advice on what makes a valid brief likely to fail. `lint` and the form give the same advice."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from ralph_tui.brief import other_tools, sections
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import KEYS, Brief, keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.system.files import is_within
from ralph_tui.system.text import listing, one_line, span

_FEWEST_WORDS, _MOST_WORDS, _MOST_ITEMS = 3, 600, 15
_LIMITS = keys_with(Trait.LIMIT)


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    """Compile a pattern that matches either list of phrases.

    Chinese has no spaces, so only the English is matched as whole words.
    """
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.IGNORECASE | re.ASCII)


_VAGUE = _any_of(
    r"improve\w*|better|clean(?:er| ?up)|tidy|optimi[sz]e|polish|enhance|moderni[sz]e|refactor|faster"
    r"|fix (?:all )?(?:the |any )?(?:bugs|issues|problems|things|stuff|everything)|make it work",
    "优化|改进|改善|完善|更好|提升|提高|重构|整理一下|修一下",
)
_CONCRETE = re.compile(r"`|\d|\w[/_]\w|\w/|\w\.[a-z]{1,4}\b|[a-z][A-Z]|\(\)", re.ASCII)
_HUGE = _any_of(
    r"(?:rewrite|rebuild|redesign|build|implement|create|port) (?:\w+ ){0,2}(?:entire|whole|complete|full)"
    r" \w+|rewrite everything|from scratch|all (?:of )?(?:the )?features|every feature",
    "(?:重写|重构|重做|实现|开发|搭建).{0,4}(?:整个|全部|完整)|从[零头]|所有功能",
)
_TASTE = _any_of(
    r"beautiful\w*|elegant\w*|pretty|nicer?|delightful|attractive|appealing|intuitive|user-friendly|catchy"
    r"|(?:looks?|feels?) (?:more )?(?:good|great|better|right|modern|professional)",
    "美观|好看|漂亮|优雅|美化|高级感|用户体验",
)
_IRREVERSIBLE = _any_of(
    r"(?:deploy|release|ship|roll out|migrate|migrations?)\b.{0,40}\bprod(?:uction)?|publish\b"
    r".{0,30}\b(?:npm|pypi)"
    r"|drop (?:\w+ ){0,3}(?:tables?|databases?)|delete\b.{0,30}\b(?:production|customers?|accounts|backups)"
    r"|send (?:\w+ ){0,3}(?:e-?mails?|sms|invoices?|newsletters?) to|(?:charge|refund) (?:\w+ ){0,2}customers"
    r"|terraform (?:apply|destroy)",
    "(?:部署|发布|迁移).{0,8}(?:生产|线上)|删库|删除.{0,8}(?:生产|线上|数据库|用户数据)|群发|转账|扣款",
)
_NEGATION = _any_of(
    r"never|do(?:es)? not|don['’]t|must(?: not|n['’]t)|no other|nothing else|without \w+ing|forbidden",
    "不要|不得|不许|不准|不能|不可|禁止|严禁|切勿|别改|别动",
)
_WHEN_BLOCKED = _any_of(
    r"blocked|stuck|(?:if|when) you (?:cannot|can['’]t|are un\w+)|give up",
    "卡住|阻塞|受阻|无法|做不到|遇到.{0,6}(?:问题|困难)",
)
_TASK_FILE = re.compile(
    r"(?<![\w.-])(?:[\w.-]+/)*(?:prd\.json|(?:todo|tasks|backlog|(?:implementation_|fix_)?plan)\.md)\b",
    re.IGNORECASE | re.ASCII,
)


class Advice(NamedTuple):
    kind: str
    about: str
    """The key or section to change."""
    message: str


Files = tuple[str, ...] | None
"""The repository's files; None outside a repository."""


def advise(source: BriefSource, files: Files) -> list[Advice]:
    brief = source.resolve()
    by_phase = _with_phase_numbers([list(_of_phase(part, files)) for part in brief.parts])
    given = set(source.given())
    of_keys = [*_of_other_keys(source), *_of_stray_keys(source, brief), *_of_agent(brief, given)]
    return list(dict.fromkeys([*of_keys, *by_phase, *_of_limits(brief, given)]))


def unheeded(source: BriefSource) -> list[str]:
    """Return warnings about the parts of the brief that a run will ignore. `start` prints them."""
    brief = source.resolve()
    endings = (advice for part in brief.parts for advice in _of_endings(part))
    found = (*_of_other_keys(source), *_of_stray_keys(source, brief), *endings)
    return list(dict.fromkeys(advice.message for advice in found))


def _of_phase(brief: Brief, files: Files) -> Iterator[Advice]:
    for rule in (_of_goal, _of_acceptance, _of_endings, _of_conduct):
        yield from rule(brief)
    yield from _of_paths(brief, files)


def _with_phase_numbers(phases: list[list[Advice]]) -> Iterator[Advice]:
    """Yield each phase's advice with its phase number. Advice that holds for every phase gets no number."""
    for number, own in enumerate(phases, 1):
        for advice in own:
            is_common = all(advice in other for other in phases)
            yield advice if is_common else advice._replace(message=f"Phase {number}: {advice.message}")


def _of_agent(brief: Brief, given: set[str]) -> Iterator[Advice]:
    if brief.agent_command and "agent" not in given and brief.agent not in " ".join(brief.agent_command):
        cause = f"agent_command will be given the options of {brief.agent}, since no agent is named."
        yield Advice("unnamed-agent", "agent", f"{cause} For a program of your own, add agent: custom.")


def _of_stray_keys(source: BriefSource, brief: Brief) -> Iterator[Advice]:
    stray = [key for key in re.findall(r"(?m)^(\w+): ", brief.task) if key in KEYS]
    if stray and source.written().keys() == {"task"}:
        cause = f"{listing(stray)} would be read as text. Keys go on top, between two --- lines."
        yield Advice("keys-in-text", "Goal", cause)


@functools.lru_cache(maxsize=256)
def matching(patterns: tuple[str, ...], files: tuple[str, ...]) -> frozenset[str]:
    return frozenset(GitIgnoreSpec.from_lines(patterns).match_files(files))


def _of_goal(brief: Brief) -> Iterator[Advice]:
    goal = brief.task if brief.phases else sections.goal(brief.task)
    wishes = "\n".join(s for s in re.split(r"(?<=[.!?;])\s+|[。！？；\n]", goal) if not _NEGATION.search(s))
    # Two Chinese characters say about as much as a word.
    words = len(re.findall(r"[A-Za-z0-9][!-~]*|[^\W!-~]{1,2}", goal))
    if not (brief.check or brief.metric) and (found := _TASTE.search(wishes)):
        reason = f"“{found[0]}” is a matter of taste. No check can judge it, so this is no job for a loop."
        yield Advice("taste", "Goal", f"{reason} Work on it together with the agent.")
    if found := _IRREVERSIBLE.search(wishes):
        reason = f"“{found[0]}” cannot be undone by restoring files, so it is no job for a loop."
        yield Advice("irreversible", "Goal", f"{reason} Let the loop prepare it, and do that step yourself.")
    loose = _VAGUE.search(wishes)
    if not _CONCRETE.search(goal) and (words < _FEWEST_WORDS or (loose and words < 30)):
        cause = f"“{loose[0]}” has no end" if loose else "it says too little"
        yield Advice("vague-goal", "Goal", f"The goal is vague: {cause}. Name the files and the result.")
    items = len(re.findall(r"(?m)^\s*(?:[-*]|\d+[.)、])\s", goal))
    is_huge = _HUGE.search(wishes) or words > _MOST_WORDS or items > _MOST_ITEMS
    if is_huge and not (brief.tasks or brief.phases or brief.mode == "plan"):
        remedy = "Have it split into tasks with `ralph-cockpit plan`, or “Plan it for me” in the form."
        yield Advice("huge-goal", "Goal", f"The goal is too large for one run. {remedy}")


def _of_acceptance(brief: Brief) -> Iterator[Advice]:
    if not (brief.check or brief.judges or brief.metric or brief.mode in ("report", "plan")):
        cause = "Nothing can check the result, so at best the run ends claimed, on the agent's word."
        yield Advice("no-acceptance", "check", f"{cause} Add a check that fails today, or a verifier.")
    named = [name for name in _TASK_FILE.findall(brief.task) if name != brief.work_log]
    if named and not (brief.tasks or brief.list_to_write):
        cause = f"The text names {named[0]}, but the loop will not track its tasks."
        yield Advice("unnamed-task-file", "tasks", f"{cause} Add tasks: {named[0]}.")


def _of_endings(brief: Brief) -> Iterator[Advice]:
    heard = sorted(brief.promises)
    if others := [promise for promise in other_tools.promises_in(brief.task) if promise not in heard]:
        cause = f"The text promises {listing(others)}, but only {listing(heard)} ends the run."
        yield Advice("other-promise", "check", f"{cause} Set completion_promise to the final one.")
    if stop := other_tools.other_stop(brief.task):
        cause = f"The text says “{one_line(stop)}”, which does not end this loop."
        ours = f"<promise>{brief.completion_promise}</promise>"
        remedy = f"The agent is told to claim with {ours}; ask for that too."
        yield Advice("other-stop", "check", f"{cause} {remedy}")


def _of_other_keys(source: BriefSource) -> Iterator[Advice]:
    if passed_over := source.passed_over():
        names = ["the title in task" if name == "task" else one_line(name) for name in passed_over]
        message = f"Passed over in {source.filename}: {listing(names, 12)}."
        if "test_command" in passed_over:
            message += " To have the tests run after each iteration, set check."
        yield Advice("passed-over", "Goal", message)


def _of_conduct(brief: Brief) -> Iterator[Advice]:
    if not (brief.allowed_paths or brief.forbidden_paths or _NEGATION.search(brief.task)):
        remedy = "Say what must not change, and set forbidden_paths or allowed_paths to enforce it."
        yield Advice("no-prohibitions", "forbidden_paths", f"Nothing is forbidden. {remedy}")
    if not _WHEN_BLOCKED.search(brief.task):
        remedy = "Add a line such as “If you are blocked, write down what you tried, and stop.”"
        cause = "It does not say what to do when blocked."
        yield Advice("no-blocked-instruction", "Work log", f"{cause} {remedy}")


def _of_paths(brief: Brief, files: Files) -> Iterator[Advice]:
    if files is None:
        return
    if (
        brief.tasks
        and not any(is_within(file, brief.tasks) for file in files)
        and not (brief.setup or brief.branch)
    ):
        yield Advice("path-matches-nothing", "tasks", f"tasks: there is no {brief.tasks}. Create it first.")
    # A report's folder need not exist yet.
    for key in ("forbidden_paths",) if brief.mode == "report" else ("allowed_paths", "forbidden_paths"):
        for pattern in getattr(brief, key):
            if not matching((pattern.removeprefix("!"),), files):
                remedy = "Check its spelling, unless the agent is to create it."
                yield Advice("path-matches-nothing", key, f"{key}: {pattern} matches no file. {remedy}")


def _of_limits(brief: Brief, given: set[str]) -> Iterator[Advice]:
    if brief.every:
        if brief.iteration_timeout is None:
            yield Advice("no-limit", "duration", "A tick has no time limit. Set iteration_timeout.")
    elif not any(getattr(brief, key) for key in _LIMITS):
        yield Advice("no-limit", "duration", "Every limit is lifted. Set duration, max_iterations or budget.")
    elif given.isdisjoint(_LIMITS):
        defaults = f"{span(brief.duration or 0)} and {brief.max_iterations} iterations, at any cost"
        cause = f"No limit is set, so it may run for {defaults}."
        yield Advice("no-limit", "duration", f"{cause} Set duration or budget.")
