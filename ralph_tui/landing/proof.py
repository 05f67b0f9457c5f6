"""Checking the very tree that is about to land."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ralph_tui.display.phrases import check_words
from ralph_tui.evidence import known_failures, paths, work
from ralph_tui.journal.records import FINISHED, Checkpoint, CheckResult, TreeId
from ralph_tui.run import scratch
from ralph_tui.run.checks import check_id
from ralph_tui.run.child import Supervisor
from ralph_tui.run.held import Run
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import last_line, listing
from ralph_tui.workspace import changes
from ralph_tui.workspace.git import Git

_REMEMBERED_FOR = 600


class Pass(NamedTuple):
    """The check passes on the tree."""

    result: CheckResult
    is_fresh: bool
    """The check was run for this landing, because the run itself had never checked that tree."""


class Trial(NamedTuple):
    result: CheckResult
    last_words: str

    @property
    def failures(self) -> str:
        return check_words(self.result, 10, self.last_words)


class CheckFailsError(CockpitError):
    """The check fails on the tree that would land."""

    def __init__(self, failure: str, remedy: str) -> None:
        super().__init__(f"{failure} Nothing was changed. {remedy}")
        self.failure = failure


def try_commit(run: Run, commit: str, is_cancelled: Callable[[], object] = bool) -> Trial:
    """Run the check in a scratch worktree. Known failures are not yet excused."""
    supervisor = Supervisor(run.folder.path, is_cancelled)
    with scratch.shell_at(commit, supervisor, run.state.origin, run.brief) as shell:
        result, outputs = shell.check()
    assert result, "The brief has a check."
    failed = next((output for output in outputs if not output.passed), None)
    return Trial(result, run.log.secrets.mask(last_line(failed.output)) if failed else "")


def prove(
    run: Run,
    git: Git,
    target: Checkpoint,
    tree: TreeId,
    onto: str | None,
    may_run: bool,
    is_cancelled: Callable[[], object] = bool,
) -> Pass | None:
    """Raises if the check fails on `tree`. None if it never passed the run, or is needed and may not run."""
    state, stage = run.state, run.state.stage
    if not (run.brief.check and _had_passed(run, target)):
        return None
    seen = stage.reached[-1]
    last = None if stage.is_stale else seen.check
    ignored = _ignored_work(run)
    if last and last.passed and not (ignored or _differs(run, git, seen.checkpoint, tree)):
        return Pass(last, is_fresh=False)
    if not may_run:
        return None
    if remembered := _recent_pass(run, tree):
        return Pass(remembered, is_fresh=True)
    try:
        commit = git.commit_tree(tree, [git.commit_of(onto) if onto else None], "To be checked")
        trial = try_commit(run, commit, is_cancelled)
    except scratch.SetupError as error:
        raise CockpitError(f"{error} Nothing was changed. Fix the setup, or use --no-check.") from None
    trial = trial._replace(result=known_failures.excuse(trial.result, stage.known_failures))
    if trial.result.passed:
        return Pass(trial.result, is_fresh=True)
    lacks = f" It lacks {', '.join(state.checkpoints.left_out)}." if state.checkpoints.left_out else ""
    if ignored:
        lacks += f" It lacks {listing(ignored)}, which git ignores. `git add -f` in the worktree adds it."
    remedy = (
        "It was checked without your uncommitted and ignored files, so it may need `copy` or `setup`."
        if state.origin.in_place
        else f"`ralph-cockpit update {run.folder.id}` brings the run up to date and has the agent fix that."
    )
    failure = f"On the merged result the check {trial.failures}.{lacks}"
    raise CheckFailsError(failure, f"{remedy} --no-check skips the check.")


def remember(run: Run, tree: TreeId, result: CheckResult) -> None:
    write_atomically(run.folder.merged_check, msgspec.json.encode([tree, time.time(), result]))


def _recent_pass(run: Run, tree: TreeId) -> CheckResult | None:
    with suppress(OSError, ValueError):
        stored = run.folder.merged_check.read_bytes()
        checked, moment, result = msgspec.json.decode(stored, type=tuple[str, float, CheckResult])
        is_same = (checked, result.commands) == (tree, check_id(run.brief))
        return result if is_same and 0 <= time.time() - moment < _REMEMBERED_FOR else None
    return None


def _had_passed(run: Run, target: Checkpoint) -> bool:
    state, restore = run.state, run.state.checkpoints.last_restore
    if state.lifecycle.outcome not in FINISHED:
        return False
    if target != state.checkpoints.taken[-1]:
        return any(p.checkpoint == target.id and p.check and p.check.passed for p in state.progress.points)
    # After a restore or an update nothing has judged the files, yet the outcome still stands.
    check = state.stage.current.check
    is_unjudged = restore and (restore.paths or restore.is_update)
    return bool(check.passed if check else is_unjudged)


def _ignored_work(run: Run) -> list[str]:
    """The check may have passed only with these, as with new code in a folder that is called lib."""
    if not (run.files.are_ours and run.files.folder.is_dir()):
        return []
    kind, names = paths.Classifier(run.brief).kind, run.files.new_ignored_files()
    return [name for name in names if kind(name) is paths.Kind.WORK and not paths.is_installed_or_built(name)]


def _differs(run: Run, git: Git, seen: str, tree: TreeId) -> bool:
    """Whether the check could tell `tree` from `seen`. With `seen` it had the files that were left out."""
    if git.commit_of(seen) is None:
        return True  # `git gc` has pruned it.
    from_seen = {change.path for change in work.own_changes(git, seen, run.state, run.brief, tree)}
    from_seen |= {c.path for c in changes.between(git, tree, seen) if c.before != changes.ABSENT}
    return bool(run.state.checkpoints.left_out or from_seen - {run.brief.work_log})
