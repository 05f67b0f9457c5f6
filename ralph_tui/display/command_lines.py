"""The command that does each of the cockpit's actions, for advice that is printed outside the cockpit."""

import re
import shlex
from collections.abc import Iterable

from ralph_tui.journal.records import Flag, Remedy, Step

COMMANDS: dict[str, tuple[str, ...]] = {
    "allow": ("allow {run}",),
    "attach": ("attach {run}",),
    "diff": ("diff {run}",),
    "dismiss": ("dismiss {run} {flag}",),
    "edit": ("edit {run}",),
    "escalate": ("escalate {run} --to MODEL",),
    "extend": ("resume {run} --set KEY=VALUE",),
    "freeze": ("pause {run} --now",),
    "go": ("go {run}",),
    "lower_retry": ("set {run} retry=N",),
    "message": ("say {run} TEXT",),
    # One key pauses and resumes, and advice names it only to resume.
    "pause": ("resume {run}",),
    "raise_retry": ("set {run} retry=N",),
    "restore": ("restore {run} --to ITERATION",),
    "resume_all": ("resume --all",),
    "review": ("accept {run}", "reject {run}"),
    "shell": ("shell {run}",),
    "stop": ("stop {run}",),
    "takeover": ("takeover {run}",),
    "undo": ("restore {run} --to undo",),
}
_FIRST_RELEASE_KEYS = {
    "A": "allow",
    "R": "restore",
    "e": "edit",
    "f": "dismiss",
    "m": "message",
    "p": "pause",
    "s": "stop",
    "-": "lower_retry",
}
# A key within backticks would be part of a quoted command.
_KEY = re.compile(rf" \(([{''.join(_FIRST_RELEASE_KEYS)}])\)(?=[^`]*(?:`[^`]*`[^`]*)*$)")


def for_remedy(steps: Remedy, run_id: str, flag: str = "KIND") -> list[str]:
    """Return the command lines that carry out a remedy. An action without a command adds none."""
    return lines((each for step in steps for each in COMMANDS.get(step.action or "", ())), run_id, flag)


def lines(templates: Iterable[str], run_id: str, flag: str = "KIND") -> list[str]:
    filled = (template.format(run=shlex.quote(run_id), flag=flag) for template in templates)
    return [f"ralph-cockpit {arguments}" for arguments in dict.fromkeys(filled)]


def steps_of(flag: Flag) -> Remedy:
    """Return a flag's remedy as steps.

    The first release stored only a sentence, with the default key after each action, so that is parsed.
    """
    if flag.steps:
        return flag.steps
    *pieces, rest = _KEY.split(flag.remedy)
    actions = (_FIRST_RELEASE_KEYS[key] for key in pieces[1::2])
    return (*map(Step, pieces[::2], actions), Step(rest))
