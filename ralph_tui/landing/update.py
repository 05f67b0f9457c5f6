"""Bringing an ended run up to date with the branch that it came from."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from ralph_tui.display.phrases import check_words
from ralph_tui.fleet.control import Say
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.resume import Resume
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId
from ralph_tui.landing import ended, history, proof
from ralph_tui.proof import subject
from ralph_tui.run import enforcement, iterations, rollback
from ralph_tui.run.base import Arrival
from ralph_tui.run.checks import SetupError, check_id
from ralph_tui.run.held import Run
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import branches, checkpoints, merge
from ralph_tui.workspace.git import Git


class Updated(NamedTuple):
    name: str
    source: str
    commits: int
    was_checked: bool = False
    trouble: str | None = None
    """What the agent now works on."""


class Update(RunRequest[Updated]):
    onto: str | None = None
    settings: dict[str, Any] = {}
    """For the resumed run, whose limits may be used up."""

    def perform(self) -> Updated:
        with ended.holding_work(self) as run:
            if not run.files.are_ours:
                raise CockpitError(f"{run.state.name} works in your checkout, so it has whatever that has.")
            run.files.get_ready()
            last, git = enforcement.save_edits(run), run.files.git
            source = self.onto or original_branch(run)
            tip = _tip_of(Git.at_top(run.files.repo), source)
            gained = int(git.text("rev-list", "--count", tip, f"^{last.head}"))
            if gained:
                if (fork := git.merge_base(tip, last.head)) is None:
                    cause = f"{source} shares no history with {run.state.name}."
                    raise InputError(f"{cause} Name another with --onto.")
                bring_in(run, last, Arrival(fork, tip, source, tip))
            result = Updated(run.state.name, source, gained)
            if not (gained or run.state.stage.is_stale):
                return result
            if not (trouble := _conflicts(run) or _failures(run)):
                return result._replace(was_checked=bool(subject.local_commands(run)))
            run.log.record(ev.Ended("stopped", f"With {source} merged in, {trouble}."))
        job = f"{source} has been merged in, and now {trouble}. Fix that, and keep what both sides meant."
        Say(self.folder.id, job).perform()
        try:
            Resume(self.folder.id, self.settings).perform()
        except CockpitError as error:
            raise CockpitError(f"{source} is merged in, and {trouble}. {error}") from None
        return result._replace(trouble=trouble)

    def describe(self, result: Updated) -> str:
        news = f"Brought {count(result.commits, 'commit')} of {result.source} into {result.name}."
        news = news if result.commits else f"{result.name} is up to date with {result.source}."
        if result.trouble:
            return (
                f"{news} Now {result.trouble}. The run has resumed to fix that: wait for it, and then accept."
            )
        return news + (" The check passes." if result.was_checked else "")


def original_branch(run: Run) -> str:
    known = run.brief.upstream or run.brief.branch or run.state.origin.source_branch
    return known or Git.at_top(run.files.repo).branch() or "HEAD"


def _tip_of(git: Git, name: str) -> CommitId:
    if (branch := branches.named(git, name)).remote:
        return branches.fetch(git, branch)
    if tip := not name.startswith("-") and git.commit_of(name):
        return tip
    raise InputError(f"There is no branch or commit {name} in {git.folder}. Name one with --onto.")


def bring_in(run: Run, last: Checkpoint, arrival: Arrival, replaced: Sequence[str] = ()) -> None:
    """Merge without touching the files, then restore to the result. So it can be undone, or survive a kill.

    The run's own changes to the `replaced` files are dropped.
    """
    git, base, run_id = run.files.git, run.state.checkpoints.base, run.folder.id
    tip, source, new = CommitId(arrival.new), arrival.reason, arrival.added_to(git, base.id)
    old = history.landed_so_far(git, run.state, base.id, tip)

    def merged_with(own: str) -> merge.Merged:
        own = merge.with_files_of(git, own, old, list(map(os.fsencode, replaced)))
        return merge.apply(git, own, old, new, markers=(run.state.name, source))

    files, committed = merged_with(last.id), merged_with(str(last.head))
    head = git.commit_tree(committed.tree, [last.head, tip], f"Merge {source}", as_user=True)
    new_base = checkpoints.save_base(git, new, base, [tip, base.head], run_id)
    merged = replace(checkpoints.save_base(git, files.tree, last, [head], run_id), base=new_base.id)
    run.log.record(ev.UpdatePrepared(new_base, merged))
    run.log.record(ev.Conflicted(tuple(files.conflicts)))
    rollback.put_back(run, rollback.Target(merged, source))


def _conflicts(run: Run) -> str | None:
    saved = run.state.checkpoints
    marked = merge.with_markers(run.files.git, saved.taken[-1].id, saved.conflicted)
    if paths := list(dict.fromkeys([*marked, *saved.last_conflicts])):
        return f"there are conflicts in {listing(paths, 20)}"
    return None


def _failures(run: Run) -> str | None:
    if not subject.local_commands(run):
        return None
    checkpoint = run.state.stage.current.checkpoint
    try:
        found = proof.try_tree(run, subject.tree_of(run, checkpoint), subject.head_of(run, checkpoint))
    except SetupError as error:
        return f"the check cannot run. {str(error).rstrip('.')}"
    result = replace(found.result, commands=check_id(run.brief))
    iterations.check_again(run, lambda _: iterations.Checked(result))
    judged = run.state.stage.current.check or result
    return None if judged.passed else f"the check {check_words(judged, 10, found.last_words)}"
