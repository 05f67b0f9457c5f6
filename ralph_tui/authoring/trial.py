"""Trying a brief's setup and check in a worktree that is thrown away."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.display.narration import Tone, check_words, failure_words
from ralph_tui.evidence.reading import CommandResult
from ralph_tui.fleet import starting
from ralph_tui.guard import from_brief, sandbox
from ralph_tui.runner.commands import CANNOT_RUN, judge
from ralph_tui.runner.scratch_check import run_command
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import last_line, listing, span
from ralph_tui.workspace import listing as files
from ralph_tui.workspace import worktrees
from ralph_tui.workspace.git import Git

# Every Python that the check starts loads this, and at its exit lists the files that it imported.
_WITNESS = """\
import atexit, os, sys
def note():
    paths = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    with open(os.path.join(os.path.dirname(__file__), "imported"), "a") as file:
        file.writelines(os.path.realpath(path) + "\\n" for path in paths if isinstance(path, str))
atexit.register(note)
"""
_MISSING = ("No module named", "Cannot find module", "command not found", ": not found")


class Trial(NamedTuple):
    words: str
    tone: Tone


def try_check(brief: Brief, repo: Path, cancelled: Callable[[], object] = bool) -> Trial:
    if not brief.check:
        raise InputError("There is no check to try. Write one first.")
    starting.require_means(brief)
    extras, first_commit = worktrees.matches(repo, brief.copy), starting.first_commit_of(brief, repo)
    with (
        tempfile.TemporaryDirectory(dir=folders.make_state_folder(), prefix="trial-") as scratch,
        tempfile.TemporaryDirectory(prefix="ralph-cockpit-") as witness,
        worktrees.temporary(repo, workdir := Path(scratch) / repo.name, extras, first_commit),
    ):
        variables = {"RALPH_REPO": str(repo)}
        for command in brief.setup:
            result = run_command(command, workdir, brief.duration, variables=variables, cancelled=cancelled)
            if not result.passed:
                return Trial(
                    f"The setup `{command}` failed: {last_line(result.output) or 'no output'}", "bad"
                )
        Path(witness, "sitecustomize.py").write_text(_WITNESS)
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [witness, os.environ.get("PYTHONPATH")]))
        prefix = (
            sandbox.prefix(sandbox.places(from_brief.policy(brief, workdir, repo), {}))
            if brief.sandbox
            else []
        )
        results = [
            run_command(
                command, workdir, brief.check_timeout, prefix=prefix, variables=variables, cancelled=cancelled
            )
            for command in brief.check
        ]
        imported = Path(witness, "imported")
        seen = [
            imported.read_text(errors="replace") if imported.exists() else "",
            *(r.output for r in results),
        ]
    return _verdict(brief, results, workdir, _of_the_checkout(repo, "\n".join(seen)))


def _of_the_checkout(repo: Path, text: str) -> list[str]:
    """The checkout's own tracked files that the text names."""
    named = {
        rest.split(maxsplit=1)[0].split(":")[0].strip("\"'),")
        for rest in text.split(f"{repo}/")[1:]
        if rest.strip()
    }
    return sorted(named.intersection(files.tracked(Git.at_top(repo)))) if named else []


def _verdict(brief: Brief, results: list[CommandResult], workdir: Path, strays: list[str]) -> Trial:
    if strays and not brief.in_place:
        cause = f"The check tests your original checkout ({listing(strays, 2)}), as with an editable install"
        return Trial(
            f"{cause}: it would never see the agent's work. Install the project anew in setup.", "bad"
        )
    check = judge(results, workdir, brief)
    for result in results:
        said = last_line(result.output) or "no output"
        lacks_a_tool = not result.passed and check.errors is None and any(words in said for words in _MISSING)
        if result.exit_code in CANNOT_RUN or lacks_a_tool:
            return Trial(
                f"The check cannot run: {said}. Install what it needs in setup, or copy it in.", "bad"
            )
        if result.exit_code is None:
            return Trial(
                f"The check did not end within check_timeout, {span(brief.check_timeout or 0)}.", "bad"
            )
    if check.passed and not check.errors:
        return Trial(
            "The check already passes, so it cannot show that the goal is met. Add one that fails.", "warn"
        )
    names = f": {failure_words(check.failing)}" if check.failing else f": {last_line(results[-1].output)}"
    return Trial(
        f"Today the check {check_words(check)}{names.rstrip(': ')}", "good" if check.errors else "warn"
    )
