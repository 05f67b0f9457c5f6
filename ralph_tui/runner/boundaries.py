"""Holding a run to its brief after the fact, at every checkpoint and for any agent."""

import posixpath
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.evidence import work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckpointKind, Point
from ralph_tui.runner import prompt, rollback, shifting, watched_loop
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.run import Run
from ralph_tui.signals import boundaries as rules
from ralph_tui.signals import flags
from ralph_tui.signals.finding import Finding
from ralph_tui.signals.kinds import nudge
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.workspace import changes, restore

Stillness = Callable[[], AbstractContextManager[object]]
"""Keeps the agent from writing while files are put back."""


class Breach(NamedTuple):
    kind: str
    finding: Finding
    paths: tuple[str, ...]
    """What to put back."""


def enforce(run: Run, still: Stillness = nullcontext) -> tuple[Point, list[str]]:
    """Measure the files, and deal with each new breach. Returns what stands then, and the kinds raised."""
    if shifting.is_amid_rebase(run):
        return run.measure(run.snapshots.tree()), []
    shifting.notice_upstream(run)
    point, raised = run.measure(run.snapshots.tree(also=_forbidden_but_hidden(run))), []
    for find in (_history_rewritten, _out_of_scope, _too_large) if run.state.standing else ():
        if breach := find(run, point):
            raised.append(breach.kind)
            with still():
                _deal_with(run, breach)
                point = run.measure(run.snapshots.tree())
    return point, raised


def save_and_enforce(run: Run, kind: CheckpointKind, still: Stillness = nullcontext) -> bool:
    """A checkpoint, if anything has changed. True if a breach calls for more than can be done meanwhile.

    Failing to save is said, but ends nothing: the files themselves are still there.
    """
    try:
        if kind == "end":
            shifting.give_up_rebase(run)
        point, raised = enforce(run, still)
        if kind == "end":
            run.commit(point, "What was left when the run ended.")
        last = run.state.checkpoints[-1] if run.state.checkpoints else None
        if last is None or last.head != run.git.head() or changes.names(run.git, last.id, point.checkpoint):
            run.checkpoint(kind, point.checkpoint, point.size)
    except (CockpitError, OSError) as error:
        run.note(f"No checkpoint could be taken. {explain(error)}")
        return False
    return any(run.calls_for_a_halt(flag) for flag in raised)


def end(run: Run, ending: Ending) -> None:
    """Call this once the run's processes are gone."""
    run.clock.run(False)
    run.clear_git_lock()
    if (loop := run.state.origin.watched) and (left := watched_loop.let_go(run.folder, loop, ending.outcome)):
        ending = ending._replace(reason=f"Only the watching was ended. {left}")
    save_and_enforce(run, "end")
    run.record(ev.Ended(ending.outcome, ending.reason))


def clear_what_is_over(run: Run, point: Point, even_if_new: bool = False) -> None:
    """A flag stays while it is new, or while its breach still stands."""
    state = run.state
    stands = {
        "out-of-scope": lambda: bool(_trespasses(run, state.unmended.get("out-of-scope", ()), point)),
        "too-large": lambda: bool(_excess(run, point)),
        "history-rewritten": lambda: _lost_start(run) is not None,
    }
    for flag in state.active_flags:
        if (
            flag.kind in stands
            and (even_if_new or flag.iteration < state.iteration)
            and not stands[flag.kind]()
        ):
            run.record(ev.FlagCleared(flag.kind, mended=True))


def _deal_with(run: Run, breach: Breach) -> None:
    state, finding = run.state, breach.finding
    saved = _revert(run, breach) if "revert" in run.brief.responses(breach.kind) else None
    if saved:
        finding = finding._replace(
            evidence=f"{finding.evidence} It was undone; checkpoint {saved[:8]} keeps it."
        )
    if breach.kind in state.active:
        run.record(ev.FlagCleared(breach.kind))
    run.record(ev.Breached(breach.kind, breach.paths, saved))
    if event := flags.raise_or_update(state, breach.kind, finding, state.iteration):
        run.record(event)
    if prompt.tells_of(run.brief, breach.kind):
        run.for_the_agent.append(nudge(breach.kind, finding.evidence))


def _revert(run: Run, breach: Breach) -> str | None:
    """Returns the checkpoint of what was undone."""
    target = run.state.checkpoint(run.state.history[-1].checkpoint)
    try:
        saved = rollback.undo(run, target, breach.paths, spare_ignored=breach.kind != "out-of-scope")
        if breach.kind == "history-rewritten":
            restore.put_branch_back(run.git, replace(target, staged=None))
    except CockpitError as error:
        run.note(f"The files could not be put back. {error}")
        return None
    return saved.id


def _history_rewritten(run: Run, point: Point) -> Breach | None:
    start = _lost_start(run)
    if start is None or "history-rewritten" in run.state.unmended:
        return None
    former_head = run.state.checkpoint(run.state.history[-1].checkpoint).head or start
    lost = restore.files_lost_with_commits(run.git, former_head, point.checkpoint)
    return Breach("history-rewritten", rules.history_rewritten(start, run.state.iteration), lost)


def _lost_start(run: Run) -> str | None:
    start, former = run.state.start.head, run.state.checkpoint(run.state.history[-1].checkpoint).head
    # git would walk every commit of the run to reach the start, and the last point has been held to it.
    if former and "history-rewritten" not in run.state.breaches and run.git.is_ancestor(former):
        return None
    return start if start and not run.git.is_ancestor(start) else None


def _out_of_scope(run: Run, point: Point) -> Breach | None:
    if not (run.brief.allowed_paths or run.brief.forbidden_paths):
        return None
    scope, known = from_brief.scope(run.brief), run.state.unmended.get("out-of-scope", ())
    paths = tuple(
        path for path in (*point.changed, *point.also_changed) if path not in known and scope.objection(path)
    )
    if not paths:
        return None
    return Breach(
        "out-of-scope", rules.out_of_scope(paths, run.state.iteration), (*paths, *_moved_from(point, paths))
    )


def _moved_from(point: Point, arrivals: tuple[str, ...]) -> list[str]:
    """Undoing only the second half of a move would delete the file."""
    contents = {point.changed[path][1] for path in arrivals if path in point.changed}
    names = {posixpath.basename(path) for path in arrivals}
    return [
        path
        for path, (before, after) in point.changed.items()
        if after == changes.ABSENT
        and path not in arrivals
        and (before in contents or posixpath.basename(path) in names)
    ]


def _forbidden_but_hidden(run: Run) -> list[bytes]:
    """Forbidden files that only a new line in a .gitignore keeps out of the checkpoints."""
    if not (run.brief.forbidden_paths and run.state.points):
        return []
    scope, kind = from_brief.scope(run.brief), Classifier(run.brief).kind
    hidden = run.snapshots.newly_ignored(run.state.start.id, scope.forbids)
    return [path for path in hidden if kind(changes.readable(path)) is Kind.WORK]


def _trespasses(run: Run, paths: tuple[str, ...], point: Point) -> list[str]:
    scope = from_brief.scope(run.brief)
    differing = changes.between(run.git, run.state.start.id, point.checkpoint) if paths else []
    return [change.path for change in differing if change.path in paths and scope.objection(change.path)]


def _excess(run: Run, point: Point) -> Finding | None:
    limits = run.brief.max_files, run.brief.max_lines
    if run.brief.every:
        return rules.too_large(work.size_of_step(run.git, point, run.state, run.brief), *limits, whose="tick")
    return rules.too_large(point.size, *limits)


def _too_large(run: Run, point: Point) -> Breach | None:
    finding = _excess(run, point)
    # The task list goes back with the work that was ticked in it.
    paths = tuple(path for path in (*point.changed, *point.also_changed) if path != run.brief.work_log)
    if finding is None or not paths or "too-large" in run.state.unmended:
        return None
    return Breach("too-large", finding, paths)
