"""Discarding runs. `Reject` removes a worktree, and `Clean` removes all that a run has left."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from ralph_tui.display.phrases import left_out_words
from ralph_tui.engine import enforcement, takeover
from ralph_tui.engine.held import Run
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.control import start
from ralph_tui.fleet.landing import ended, history
from ralph_tui.fleet.requests import Request, RunRequest
from ralph_tui.fleet.views import present
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder, runs_folder
from ralph_tui.journal.parts.lifecycle import delivery_of
from ralph_tui.journal.records import TreeId
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary
from ralph_tui.proof.checkout import remove_leftovers
from ralph_tui.system import folders, tmux
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.files import remove_folder
from ralph_tui.system.text import count
from ralph_tui.workspace import changes, checkpoints, worktrees
from ralph_tui.workspace.git import Git


class Cleaned(NamedTuple):
    runs: dict[str, str | None]
    """Each run's id, with the error if the run could not be removed."""
    unfinished_starts: list[str]
    spared: int


class Clean(Request[Cleaned]):
    older_than: float = 0
    unreviewed: bool = False
    dry_run: bool = False
    only: str | None = None
    """The name or id of one run."""

    def perform(self) -> Cleaned:
        ended = self._ended()
        if self.only:
            chosen_id = listing.find(self.only).id
            if not (ended := [run for run in ended if chosen_id in (run.id, run.parent)]):
                raise CockpitError(f"{chosen_id} is live. Stop it first.")
        old = [run for run in ended if time.time() - run.updated_at >= self.older_than]
        top_level = [run for run in old if run.kind.stands_alone]
        disposable = [run for run in top_level if self.unreviewed or _is_disposable(run)]
        runs = {run.id: self._try_to_remove(run) for run in disposable}
        # A task goes with its plan, unless it holds work that the user has not seen.
        gone = {run.id: run for run in disposable if runs[run.id] is None}
        tasks = [run for run in old if run.parent and (run.parent in gone or not _exists(run.parent))]
        chosen = [t for t in tasks if self.unreviewed or _may_go_with_plan(t, gone.get(t.parent or ""))]
        spared = len(top_level) - len(runs) + len(tasks) - len(chosen)
        runs |= {run.id: self._try_to_remove(run) for run in chosen}
        starts = [] if self.only else _starts_cut_short()
        if not self.dry_run:
            for folder in starts:
                _take_back_start(folder)
            _remove_unused_demo_projects()
        return Cleaned(runs, [folder.id for folder in starts], spared)

    def describe(self, result: Cleaned) -> str:
        verb = "Would remove" if self.dry_run else "Removed"
        lines = [f"Kept {run}. {error}" if error else f"{verb} {run}." for run, error in result.runs.items()]
        lines += [f"{verb} {run}, whose start was cut short." for run in result.unfinished_starts]
        if result.spared:
            spared = count(result.spared, "unreviewed run")
            lines.append(f"Spared {spared}: accept or reject each, or use --all.")
        return "\n".join(lines) or "There is nothing to clean."

    def _ended(self) -> list[Summary]:
        """Return the ended runs. A dry run includes those whose runners have died, but does not end them."""
        if not self.dry_run:
            return [run for run in recovery.recover_all() if not run.is_live]
        runs = (listing.summary(folder) for folder in all_run_folders())
        ended = (run for run in runs if not (run.is_live and run_folder(run.id).is_held))
        return sorted(ended, key=lambda run: run.created_at)

    def _try_to_remove(self, run: Summary) -> str | None:
        folder = run_folder(run.id)
        try:
            if not run.workdir:
                raise CockpitError(f"It cannot be read: {run.reason}")
            if not self.dry_run:
                recovery.follow_move(folder)
                self._remove(folder, run)
            elif not self.unreviewed:
                _require_nothing_unique(state := store.read_state(folder), present.tree(folder, state))
        except (CockpitError, OSError) as error:
            return explain(error)
        return None

    def _remove(self, folder: RunFolder, summary: Summary) -> None:
        with folder.locked():
            if folder.has_runner:
                raise CockpitError("It has been resumed.")
            with takeover.taking_over(folder) as run:
                if not self.unreviewed:
                    _require_nothing_unique(run.state, _files_now(run))
            if (repo := run.files.repo).is_dir() and summary.kind.runner:
                run.files.discard()
                checkpoints.delete_all(Git.at_top(repo), folder.id)
            remove_leftovers(folder.path)
            remove_folder(start.worktree_of(folder.id))
            # Not the scratch folder of a run in place: a later run in that checkout may be using it.
            remove_folder(folders.scratch_folder(start.worktree_of(folder.id)))
            if summary.pane and shutil.which("tmux"):
                tmux.remove(folder.id)
            remove_folder(folder.path)
            remove_folder(folders.for_work(folder.path))


def _is_demo(repo: str | Path) -> bool:
    return Path(repo).is_relative_to(folders.demo_folder())


def _is_disposable(run: Summary) -> bool:
    is_over = not run.kind.leaves_work and not (run.kind.runner and run.outcome in ("interrupted", "halted"))
    return run.review is not None or bool(run.taken_over_by) or is_over or _is_demo(run.repo)


def _may_go_with_plan(task: Summary, plan: Summary | None) -> bool:
    has_work = task.size and task.size.files and not task.joined_plan
    return not has_work or _is_disposable(task) or bool(plan and plan.review == "rejected")


def _exists(run_id: str) -> bool:
    return run_folder(run_id).journal.exists()


def _files_now(run: Run) -> TreeId | None:
    files = run.files
    if not (files.are_ours and files.folder.is_dir() and run.state.current and files.repo.is_dir()):
        return None
    files.repair()
    files.note_left_out(now := files.measure())
    return now.snapshot


def _require_nothing_unique(state: RunState, now: TreeId | None) -> None:
    """Refuse to remove the only copy of work that the user has not rejected.

    `now` is the tree of the worktree's present files.
    """
    repo, git = Path(state.origin.repo), Git.at_top(Path(state.origin.repo))
    has_worktree = state.origin.kind.has_worktree and Path(state.origin.workdir).is_dir() and state.current
    is_accepted = state.landing.review == "accepted" and repo.is_dir() and not _is_demo(repo)
    if has_worktree and now and changes.between(git, state.checkpoints.taken[-1].id, now):
        raise CockpitError("Its worktree has changed since the review. Accept or reject it again.")
    if has_worktree and (left_out := left_out_words(state.checkpoints.left_out)):
        raise CockpitError(
            f"Only its worktree holds {left_out}. Copy that, and then give `clean {state.origin.id} --all`."
        )
    if is_accepted and state.landing.accepts[-1].is_partial:
        raise CockpitError("Only a part of it has been accepted. Accept or reject the rest.")
    if is_accepted and not history.is_kept(git, state, delivery_of(state.landing.accepts[-1])):
        raise CockpitError(
            "What was accepted is in no commit on any branch. Commit it, or accept or reject again."
        )


def _starts_cut_short() -> list[RunFolder]:
    """Return the folders of the starts that were cut short, in which no agent has worked.

    A run that has merely lost its journal is not among them.
    """
    begun = [RunFolder(path) for path in runs_folder().glob("*/")]
    return [f for f in begun if f.starting.exists() and not f.is_held and not f.journal.exists()]


def _take_back_start(folder: RunFolder) -> None:
    repo, workdir = Path(os.fsdecode(folder.starting.read_bytes())), start.worktree_of(folder.id)
    if repo.is_dir():
        for is_task in (False, True):
            worktrees.discard(repo, workdir, start.branch_of(folder.id, is_task))
    shutil.rmtree(workdir, ignore_errors=True)
    shutil.rmtree(folder.path)


def _remove_unused_demo_projects() -> None:
    in_use = [Path(run.repo) for run in recovery.recover_all()]
    for projects in folders.demo_folder().glob("*/"):
        if not any(repo.is_relative_to(projects) for repo in in_use):
            shutil.rmtree(projects)


class Rejected(NamedTuple):
    """The result of rejecting an ended run."""

    name: str
    had_worktree: bool
    left_out: dict[str, str] = {}


class Reject(RunRequest[Rejected]):
    def perform(self) -> Rejected:
        with ended.holding(self) as run:
            last = enforcement.save_edits(run).id if run.state.checkpoints.taken else None
            run.log.record(ev.Reviewed("rejected", last))
            left_out = run.state.checkpoints.left_out if run.files.are_ours else {}
            return Rejected(run.state.name, bool(left_out) or run.files.discard(), left_out)

    def describe(self, result: Rejected) -> str:
        if result.had_worktree:
            words = f"Rejected {result.name}. Until it is cleaned, `restore --to undo` brings its work back."
            return words + ended.left_out_notice(result.left_out)
        return f"Rejected {result.name}. It worked in place, so only a restore undoes its changes."
