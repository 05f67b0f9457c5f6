"""Trying a brief's setup and check in a worktree that is thrown away."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.display.narration import Tone, check_words, failure_words
from ralph_tui.evidence.reading import CommandResult
from ralph_tui.fleet import start
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Limits
from ralph_tui.run import scratch
from ralph_tui.run.checks import CANNOT_RUN
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import decode, read_if_present
from ralph_tui.system.text import last_line, listing, span
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git

# Every Python that the check starts loads this, and at its exit lists the files that it imported.
_IMPORT_TRACER = """\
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


def try_check(brief: Brief, repo: Path, is_cancelled: Callable[[], object] = bool) -> Trial:
    if not brief.check:
        raise InputError("There is no check to try. Write one first.")
    start.require_means(brief)
    commit = start.first_commit_of(brief, repo) or worktrees.commit_of_checkout(Git.at_top(repo))
    with (
        tempfile.TemporaryDirectory(dir=folders.make_state_folder(), prefix="trial-") as owner,
        tempfile.TemporaryDirectory(prefix="ralph-cockpit-") as tracer,
    ):
        origin = ev.Created(
            ev.FORMAT_VERSION, Path(owner).name, brief.name, str(repo), "", None, False, Limits()
        )
        Path(tracer, "sitecustomize.py").write_text(_IMPORT_TRACER)
        traced = {"PYTHONPATH": os.pathsep.join(filter(None, [tracer, os.environ.get("PYTHONPATH")]))}
        try:
            with scratch.shell_at(commit, Path(owner), origin, brief, is_cancelled) as shell:
                check, results = shell._replace(site=shell.site._replace(extra_variables=traced)).check()
        except scratch.SetupError as error:
            return Trial(str(error), "bad")
        imported = decode(read_if_present(Path(tracer, "imported")) or b"", errors="replace")
    strays = _of_the_checkout(repo, "\n".join([imported, *(result.output for result in results)]))
    if strays and not brief.in_place:
        cause = f"The check tests your original checkout ({listing(strays, 2)}), as with an editable install"
        return Trial(f"{cause}: it would never see the agent's work. Install the project in setup.", "bad")
    assert check
    return _verdict(brief, check, results)


def _of_the_checkout(repo: Path, text: str) -> list[str]:
    """The checkout's own tracked files that the text names."""
    after = filter(str.strip, text.split(f"{repo}/")[1:])
    named = {rest.split(maxsplit=1)[0].split(":")[0].strip("\"'),") for rest in after}
    return sorted(named.intersection(file_names.tracked(Git.at_top(repo)))) if named else []


def _verdict(brief: Brief, check: CheckResult, results: list[CommandResult]) -> Trial:
    for result in results:
        said = last_line(result.output) or "no output"
        lacks_a_tool = not result.passed and check.errors is None and any(words in said for words in _MISSING)
        if result.exit_code in CANNOT_RUN or lacks_a_tool:
            return Trial(f"The check cannot run: {said}. Install what it needs in setup or copy.", "bad")
        if result.exit_code is None:
            return Trial(f"The check did not end within {span(brief.check_timeout or 0)}.", "bad")
    if check.passed and not check.errors:
        return Trial("The check already passes, so it cannot show progress. Add one that fails.", "warn")
    names = f": {failure_words(check.failing)}" if check.failing else f": {last_line(results[-1].output)}"
    tone: Tone = "good" if check.errors else "warn"
    return Trial(f"Today the check {check_words(check)}{names.rstrip(': ')}", tone)
