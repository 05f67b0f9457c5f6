"""Checking the very tree that is about to land."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ralph_tui.evidence import known_failures
from ralph_tui.journal.records import FINISHED, Checkpoint, CheckResult, CommitId, TreeId
from ralph_tui.proof import ignored, seen, stored, subject
from ralph_tui.proof.checkout import CleanCheckout, Recipe, remove_leftovers
from ralph_tui.proof.seen import Seen
from ralph_tui.run.checks import SetupError
from ralph_tui.run.child import Supervisor
from ralph_tui.run.held import Run
from ralph_tui.system import processes
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing
from ralph_tui.workspace.git import Git


class Pass(NamedTuple):
    """The check passes on the tree."""

    result: CheckResult
    is_fresh: bool
    """The tree is not the one that the run itself has proven."""


class CheckFailsError(CockpitError):
    """The check fails on the tree that would land."""

    def __init__(self, failure: str, remedy: str) -> None:
        super().__init__(f"{failure} Nothing was changed. {remedy}")
        self.failure = failure


@contextmanager
def clean_checkout(run: Run, is_cancelled: Callable[[], object] = bool) -> Iterator[CleanCheckout]:
    """Give a command on an ended run its clean checkout. What a killed command has left goes first."""
    processes.end(lambda: processes.of_runs([run.folder.path]))
    remove_leftovers(run.folder.path)
    with (
        Supervisor(run.folder.path, is_cancelled) as supervisor,
        CleanCheckout(supervisor, lambda: Recipe.of(run)) as checkout,
    ):
        yield checkout


def try_tree(
    run: Run, tree: TreeId, onto: CommitId | None, is_cancelled: Callable[[], object] = bool
) -> Seen:
    """Run the check in a new checkout, unless it has passed in one. Known failures are not yet excused."""
    if found := _stored_pass(run, tree):
        return found
    commands, commit = (
        subject.local_commands(run),
        Git.at_top(run.files.repo).commit_tree(tree, [onto], "To be checked"),
    )
    with clean_checkout(run, is_cancelled) as checkout:
        found = seen.look(checkout.new(tree, commit).with_check(commands), is_new=True)
    stored.save(run, tree, commands, found)
    return found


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
    is_stored = _stored_pass(run, tree) is not None
    if not (subject.local_commands(run) and _had_passed(run, target) and (may_run or is_stored)):
        return None
    try:
        found = _excused(run, try_tree(run, tree, git.commit_of(onto) if onto else None, is_cancelled))
    except SetupError as error:
        raise CockpitError(f"{error}. Nothing was changed. Fix the setup, or use --no-check.") from None
    if objection := found.objection(run.state.stage.baseline):
        failure = f"On the merged result the check {objection}.{_what_it_lacks(run)}"
        raise CheckFailsError(failure, f"{_remedy(run)} --no-check skips the check.")
    return Pass(found.result, is_fresh=not is_stored or tree != subject.tree_of(run, target.id))


def _stored_pass(run: Run, tree: TreeId) -> Seen | None:
    found = stored.load(run, tree, subject.local_commands(run))
    return found if found and found.is_new and _excused(run, found).passed else None


def _excused(run: Run, found: Seen) -> Seen:
    return found.excused(lambda result: known_failures.excuse(result, run.state.stage.known_failures))


def _what_it_lacks(run: Run) -> str:
    left_out = run.state.checkpoints.left_out
    lacks = f" It lacks {', '.join(left_out)}." if left_out else ""
    may_need_them = run.files.are_ours and run.state.stage.current.fails_in_a_clean_checkout
    if may_need_them and run.files.folder.is_dir() and (names := ignored.changed(run)):
        lacks += f" It lacks {listing(names)}, which git ignores. `git add -f` in the worktree adds it."
    return lacks


def _remedy(run: Run) -> str:
    if run.state.origin.in_place:
        return "It was checked without your uncommitted files."
    if run.state.stage.current.fails_in_a_clean_checkout:
        return (
            f"It failed so on the run's own files too. Send {run.folder.id} back, or give its brief a setup."
        )
    return f"`ralph-cockpit update {run.folder.id}` brings the run up to date and has the agent fix that."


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
