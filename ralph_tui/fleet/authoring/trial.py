"""Trying a brief's setup, check and metric in a clean checkout."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Brief
from ralph_tui.display.phrases import Tone, check_words
from ralph_tui.engine.checkout_trace import CheckoutTrace
from ralph_tui.engine.child import Supervisor
from ralph_tui.engine.shell import SetupError, Shell
from ralph_tui.evidence.checks import missing_tools, numbers
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.fleet.authoring import proposals
from ralph_tui.fleet.control import start
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, CommitId, Limits
from ralph_tui.proof.checkout import CleanCheckout, Recipe
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import last_line, plain, rounded, span
from ralph_tui.workspace import worktrees
from ralph_tui.workspace.git import Git

_MISSING_MODULE = re.compile(r"(?:\w*Error\b.{0,40})?(?:No module named|Cannot find (?:module|package)) \S+")


class Trial(NamedTuple):
    words: str
    tone: Tone


def try_check(brief: Brief, repo: Path, is_cancelled: Callable[[], object] = bool) -> Trial:
    if not (brief.check or brief.metric):
        raise InputError("There is no check to try. Write one first.")
    start.require_supported(brief)
    commit = start.first_commit_of(brief, repo) or worktrees.commit_of_checkout(Git.at_top(repo))
    with tempfile.TemporaryDirectory(dir=folders.make_work_folder(), prefix="trial-") as owner:
        origin = ev.Created(
            ev.FORMAT_VERSION, Path(owner).name, brief.name, str(repo), "", None, False, Limits()
        )
        recipe = Recipe(origin, brief, Path(owner))
        try:
            with (
                Supervisor(Path(owner), is_cancelled) as supervisor,
                CleanCheckout(supervisor, lambda: recipe) as checkout,
            ):
                return _try_in(checkout.new(Git.at_top(repo).tree_of(commit), CommitId(commit)), brief, repo)
        except (SetupError, numbers.UnmeasuredError) as error:
            return Trial(str(error), "bad")


def _try_in(shell: Shell, brief: Brief, repo: Path) -> Trial:
    trace = CheckoutTrace(repo, repo if brief.in_place else shell.site.git.folder)
    check, results = trace.traced(shell).check()
    if check:
        is_unreadable = check.errors is None
        if problem := trace.problem(results, is_unreadable) or _obstacle(brief, check, results, repo):
            return Trial(problem, "bad")
    if brief.metric:
        reading = numbers.measured_by(shell.test(brief.metric.command), brief.metric.pattern)
        return _of_metric(brief.metric, reading, None if brief.known_failures else check)
    assert check, "A brief with neither is not tried."
    return _of_check(check, results)


def _obstacle(brief: Brief, check: CheckResult, results: list[CommandResult], repo: Path) -> str | None:
    """Return why the check could not judge a run, or None if it could."""
    for result in results:
        last = last_line(result.output)
        lacks_a_module = check.errors is None and _MISSING_MODULE.search(last)
        if said := missing_tools.in_output(result, bool(check.errors)) or (lacks_a_module and last):
            return f"The check cannot run: {said}. Install what it needs in setup or copy."
        if (unloaded := _MISSING_MODULE.search(plain(result.output))) and _no_test_loads(check):
            return f"No test can load: {unloaded[0].strip()}. Install the project in setup{_example(repo)}."
        if result.exit_code is None:
            return f"The check did not end within {span(brief.check_timeout or 0)}."
    return None


def _no_test_loads(check: CheckResult) -> bool:
    """Tell whether each failure is that of a whole file or module, and nothing else ran."""
    is_a_test = re.compile(r"::|[>›] |\.[A-Z]\w*\.\w+$").search
    are_files = check.failing and not any(
        is_a_test(name) and "_FailedTest" not in name for name in check.failing
    )
    return bool(are_files) and check.ran_tests and (check.tests or 0) <= len(check.failing)


def _example(repo: Path) -> str:
    proposed = proposals.propose(repo, ()).setup
    if not proposed and any((repo / name).exists() for name in ("pyproject.toml", "setup.py")):
        proposed = ("python3 -m venv .venv", ".venv/bin/pip install -e .")
    return f", for example with `{' && '.join(proposed)}`" if proposed else ""


def _of_metric(metric: Metric, reading: numbers.Reading, check: CheckResult | None) -> Trial:
    """Word the trial of a metric. The check only guards each gain, so it should pass from the start."""
    if misfit := metric.misfit(reading.scale):
        return Trial(misfit, "bad")
    today = f"Today the number is {rounded(reading.value)}"
    if check and not check.passed:
        return Trial(f"{today}, but the check {check_words(check)}. No gain is kept until it passes.", "warn")
    if metric.in_unit_of(reading.scale).is_reached_by(reading.value):
        return Trial(f"{today}, which already meets the target. Set a harder one.", "warn")
    return Trial(f"{today}, and the check passes." if check else f"{today}.", "good")


def _of_check(check: CheckResult, results: list[CommandResult]) -> Trial:
    if check.passed and not check.errors:
        return Trial(
            "The check already passes, so only a new test that fails today can prove the work.", "warn"
        )
    tone: Tone = "good" if check.errors else "warn"
    return Trial(f"Today the check {check_words(check, 3, last_line(results[-1].output))}", tone)
