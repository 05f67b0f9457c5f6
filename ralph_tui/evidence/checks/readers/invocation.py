"""The check's command: which tools it starts, and whether one's failure kept a later one from running."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.evidence.checks.readers import FORMATS, targets
from ralph_tui.evidence.checks.reading import LONGEST_LINE, Findings, Format, Reading, failures, matches

_MOST_SCRIPTS = 50
_ECHO_WITHIN = 3
_AND = ("&&",)
_CHORE = re.compile(
    r"(?:cd|pushd|popd|echo|printf|cat|exit|true|false|export|set|source|rm|mkdir|touch|cp|mv|sleep|[.:{}]"
    r"|for|done|fi|esac|wait|trap|(?:if )?(?:! )?(?:test|\[\[?|grep -\w*q\w*)"
    r"|(?:python3? -m |uv )?(?:pip3?|npm|pnpm|yarn|uv|poetry) (?:install|ci|sync|add))(?: |$)|\w+=\S*$"
)
_RUN_SCRIPT = re.compile(r"(?:npm|pnpm) (?:run(?:-script)? )?([\w:.-]+)(?: |$)")
_SERIES = re.compile(r"(?:run-s|npm-run-all)((?: \w[\w:.-]*)+)$")
# yarn and bun show the script that they run in this way.
_ECHOED = re.compile(r"\$ (.{1,2000})")
_SCRIPT_BANNER = re.compile(r"> (?!Task |Configure )(?:\S+ )?([\w:.-]+)(?: \S+)?$")
_TESTING = re.compile(r"(?<![a-z])(?:tests?|spec)(?![a-z])")
_CHECKING = re.compile(r"lint|type|build|compile|vet|format")
_TEST_TASK = re.compile(r"(?:make|just|mise|npm|pnpm|yarn)(?: \S+)* tests?$")


class CommandPart(NamedTuple):
    text: str
    conditional: bool
    """The step runs only if the one before it succeeds, as after `&&`."""
    implied: bool = False
    """The step is known only from the output, which does not show how it is joined to earlier steps."""

    @property
    def is_chore(self) -> bool:
        return bool(_CHORE.match(self.text))

    @property
    def formats(self) -> list[Format]:
        """Return the output formats of the known tools that this step starts."""
        return [form for form in FORMATS if self.starts(form) and not form.within_reports]

    def starts(self, form: Format) -> bool:
        return self.has(form.command)

    def has(self, words: str | None) -> bool:
        return bool(words and re.search(rf"(?:^|[ /])(?:{words})(?:[ @=]|$)", self.text))


def steps_of(command: str, lines: list[str]) -> list[CommandPart]:
    """Return the command's steps, with each npm script that the output announces in place of its name."""
    scripts = _scripts(lines)
    steps = list(_expand(command, False, scripts, joiners=_joiners(command)))
    if sum(not step.is_chore for step in steps) <= 1:
        # A lone wrapper must have started the scripts that the command does not name.
        echoed = [found[1] for found in matches(_ECHOED, lines[:_ECHO_WITHIN])][:1]
        started = ";".join([*echoed, *(f"npm run {name}" for name in scripts)])
        steps += [step._replace(implied=True) for step in _expand(started, False, scripts)]
    return steps


def stopped_early(steps: list[CommandPart], found: Findings, lines: list[str], passed: bool) -> bool:
    tools = [step for step in steps if not step.is_chore]
    failed = failures(found)
    if failed and _gave_up(tools, lines):
        return True
    if not failed or (passed and all(step.conditional for step in steps[1:])):
        return False
    if not any(form.runs_tests for form in found) and _promises_tests(tools, lines):
        return True
    return any(
        any(step.has(form.bail) for step in tools) or _breaks_chain(form, runs, steps, found)
        for form, runs in failed.items()
    )


def _scripts(lines: list[str]) -> dict[str, str]:
    scripts: dict[str, str] = {}
    for banner, script in pairwise(lines):
        if script.startswith("> ") and (found := _SCRIPT_BANNER.match(banner[:LONGEST_LINE])):
            scripts.setdefault(found[1], script[2:LONGEST_LINE])
            if len(scripts) == _MOST_SCRIPTS:
                break
    return scripts


def _joiners(command: str) -> tuple[str, ...]:
    """Return the operators that stop at a failure. A check of several lines stops at any failed statement."""
    return ("&&", ";") if "\n" in command and "set +e" not in command else _AND


def _expand(
    command: str, conditional: bool, scripts: dict[str, str], joiners: tuple[str, ...] = _AND
) -> Iterator[CommandPart]:
    for step in _split(command, conditional, joiners):
        script = _RUN_SCRIPT.match(step.text)
        if script and script[1] in scripts:
            names = (f"pre{script[1]}", script[1], f"post{script[1]}")
            # Each script is used up, so that one that starts itself comes to an end.
            body = " && ".join(scripts.pop(name) for name in names if name in scripts)
            yield from _expand(body, step.conditional, scripts)
        elif series := _SERIES.match(step.text):
            body = " && ".join(f"npm run {name}" for name in series[1].split())
            yield from _expand(body, step.conditional, scripts)
        else:
            yield step


def _split(command: str, conditional: bool, joiners: tuple[str, ...]) -> list[CommandPart]:
    """Return a step for each pipeline, with the substitutions in it."""
    steps: list[CommandPart] = []
    inner: list[str] = []
    for call in calls_in(command):
        if call.is_inner:
            inner.append(call.text)
            continue
        text, inner = " | ".join([call.text, *inner]), []
        if steps and call.after == "|":
            steps[-1] = steps[-1]._replace(text=f"{steps[-1].text} | {text}")
        else:
            steps.append(CommandPart(text, call.after in joiners if steps else conditional))
    return [*steps, *(CommandPart(text, False) for text in inner)]


def _promises_tests(tools: list[CommandPart], lines: list[str]) -> bool:
    """Tell whether the command asks for tests, by name or through a target that commonly runs them."""
    asked = any(_TEST_TASK.match(s.text) or any(form.runs_tests for form in s.formats) for s in tools)
    return asked or targets.failed_short_of_tests([step.text for step in tools], _cut(lines))


def _gave_up(tools: list[CommandPart], lines: list[str]) -> bool:
    """Tell whether make, just, mise or cargo stopped early. If all tools are known, only cargo can have."""
    commands = [step.text[:LONGEST_LINE] for step in tools]
    may_run_tasks = not all(step.formats for step in tools) or not tools
    return targets.cargo_gave_up(commands, _cut(lines)) or (
        may_run_tasks and targets.task_runner_gave_up(commands, _cut(lines))
    )


def _cut(lines: list[str]) -> list[str]:
    return [line[:LONGEST_LINE] for line in lines]


def _breaks_chain(form: Format, runs: list[Reading], steps: list[CommandPart], found: Findings) -> bool:
    index = failed_step(form, len(runs), steps)
    if index is None:
        return False
    chained = takewhile(lambda step: step.conditional, steps[index + 1 :])
    later = [step for step in chained if not step.is_chore]
    # A failure that is ignored, or piped away, lets the chain go on.
    return bool(later) and not any(
        other is not form and later[-1].starts(other) and not later[-1].starts(form) for other in found
    )


def failed_step(form: Format, runs: int, steps: list[CommandPart]) -> int | None:
    """Return the index of the step in which the tool failed.

    That is the last step that ran the tool, or else the likeliest wrapper script.
    """
    tools = {index: step for index, step in enumerate(steps) if not step.is_chore}
    if named := [index for index, step in tools.items() if step.starts(form)]:
        return named[:runs][-1]
    wrappers = [index for index, step in tools.items() if not step.formats]
    hint = _TESTING if form.runs_tests else _CHECKING
    if hinted := [index for index in wrappers if hint.search(tools[index].text)]:
        return hinted[:runs][-1]
    likely = [index for index in wrappers if form.runs_tests or not _TESTING.search(tools[index].text)]
    return max(likely or wrappers, default=None)
