"""Bringing an ended run up to date with the branch that it came from."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from ralph_tui.brief.tasks import tracking
from ralph_tui.engine import enforcement, iterations
from ralph_tui.engine.held import Run
from ralph_tui.evidence import task_lists
from ralph_tui.fleet.landing import catching_up, ended, proof, reviewers
from ralph_tui.fleet.landing.proof import Standard, Tried
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId, Proof, Score
from ralph_tui.proof import subject
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import branches
from ralph_tui.workspace.git import Git


class Updated(NamedTuple):
    name: str
    source: str
    commits: int
    was_checked: bool = False
    trouble: str | None = None
    """What the agent now works on."""
    has_changed: bool = False
    new_tasks: tuple[str, ...] = ()
    """The open tasks that the update has brought into the run's list."""


class Update(RunRequest[Updated]):
    onto: str | None = None
    settings: dict[str, Any] = {}
    """Settings for the resumed run, whose limits may be used up."""

    def perform(self) -> Updated:
        with ended.holding_work(self) as run:
            if not run.files.are_ours:
                raise CockpitError(f"{run.state.name} works in your checkout, so it has whatever that has.")
            run.files.get_ready()
            last, git = enforcement.save_edits(run), Git.at_top(run.files.repo)
            source = self.onto or catching_up.original_branch(run)
            tip = _tip_of(git, source)
            gained = int(git.text("rev-list", "--count", tip, f"^{last.head}"))
            was_open, has_changed = _open_tasks(run), _take_in(run, git, source, tip)
            new_tasks = tuple(name for name in _open_tasks(run) if name not in was_open)
            result = Updated(run.state.name, source, gained, has_changed=has_changed, new_tasks=new_tasks)
            if not (has_changed or run.state.stage.is_stale or run.state.progress.unjudged):
                return result
            if not (trouble := examine(run)):
                return result._replace(was_checked=bool(run.brief.check) and not run.state.stage.is_stale)
            catching_up.stop_for(run, source, trouble)
        catching_up.resume(self.folder.id, source, trouble, self.settings)
        return result._replace(trouble=trouble)

    def describe(self, result: Updated) -> str:
        news = f"{result.name} is up to date with {result.source}."
        if result.has_changed and result.commits:
            news = f"Brought {count(result.commits, 'commit')} of {result.source} into {result.name}."
        elif result.has_changed:
            news = f"{result.source} has dropped commits, and their changes are now out of {result.name} too."
        if result.trouble:
            return (
                f"{news} Now {result.trouble}. The run has resumed to fix that: wait for it, and then accept."
            )
        if result.was_checked:
            news += " The check passes."
        if result.new_tasks:
            names = listing([f"“{name}”" for name in result.new_tasks])
            news += f" Its list has gained {names}. To have that done too, resume it."
        return news


def _open_tasks(run: Run) -> list[str]:
    tasks = run.state.stage.current.tasks
    listed = tracking.records(task_lists.on_disk(run.files.folder / tasks.file), tasks) if tasks else []
    return [task.name for task in listed if task.state == "open"]


def examine(run: Run) -> str | None:
    """Prove the run's files after a merge, and record the result. Returns what the agent must put right."""
    if conflicts := catching_up.conflicts(run):
        return conflicts
    last = run.state.checkpoints.taken[-1]
    standard = Standard.of(run, last, in_any_case=True)
    tried = proof.in_a_new_checkout(standard, subject.tree_of(run, last.id), run.state.checkpoints.base.head)
    if last.id == run.state.stage.current.checkpoint:
        _record(run, standard, tried)
    return tried.failure or None


def _take_in(run: Run, git: Git, source: str, tip: CommitId) -> bool:
    """Merge `source` into the run. Return False if the run has all of it already."""
    published = run.state.landing.published
    if published and published.branch == source:
        base = branches.fetch(git, reviewers.branches_of(run, git).base)
        return reviewers.take_in(run, git, source, tip, base)
    if arrival := catching_up.arrival_from(run, git, source, tip):
        catching_up.bring_in(run, run.state.checkpoints.taken[-1], arrival)
    return arrival is not None


def _record(run: Run, standard: Standard, tried: Tried) -> None:
    if tried.check is None and run.brief.check:
        return
    iterations.check_again(run, lambda _: iterations.Checked(tried.result))
    if tried.failure and run.brief.metric:
        # Otherwise these files would set the bar, and the iteration that mends them would be discarded.
        unfit = replace(run.state.stage.current, score=Score(discarded="The files have to be fixed first."))
        run.log.record(ev.Judged(unfit, again=True, check_output={}))
    if tried.failure or not (tried.check or tried.proofs):
        return
    # What failed on the starting code has not changed, so those proofs hold again now that the tree passes.
    earlier = {each.kind: each for each in (standard.point.proofs if standard.point else ()) if each.vouches}
    again = [earlier[kind] for kind in ("check", "new-tests") if kind in earlier]
    again += (earlier.get(each.kind, each) for each in tried.proofs)
    proofs = (Proof("clean-checkout", True, "there the merged files pass"), *again)
    run.log.record(ev.Judged(replace(run.state.stage.current, proofs=proofs), again=True, check_output={}))


def _tip_of(git: Git, name: str) -> CommitId:
    if (branch := branches.named(git, name)).remote:
        return branches.fetch(git, branch)
    if tip := not name.startswith("-") and git.commit_of(name):
        return tip
    raise InputError(f"There is no branch or commit {name} in {git.folder}. Name one with --onto.")
