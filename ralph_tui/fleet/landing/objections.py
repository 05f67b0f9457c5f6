"""Reasons for which work does not land, even if it passes: weakened tests, conflict markers and secrets."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ralph_tui.display.phrases import secrets_words
from ralph_tui.evidence import work
from ralph_tui.evidence.honesty import leaks
from ralph_tui.fleet.landing import advice, history
from ralph_tui.fleet.landing.selection import Selection
from ralph_tui.journal.records import Checkpoint, Pointer, Weakening
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, merge


class Objection(NamedTuple):
    """A reason not to land work, which the user can overrule with --force."""

    kind: Literal["weakened", "markers", "secret"]
    words: str


class ObjectionError(CockpitError):
    def __init__(self, found: Sequence[Objection]) -> None:
        super().__init__(f"{words_of(found)} Nothing was changed. --force overrules that.")
        self.found = list(found)


class MarkersError(CockpitError):
    """One of our own merges has left conflict markers. Nothing overrules this error."""

    def __init__(self, paths: Sequence[str], remedy: str) -> None:
        super().__init__(
            f"There are still conflict markers in {listing(paths, 10)}. Nothing was changed. {remedy}"
        )
        self.paths = paths


def words_of(found: Sequence[Objection]) -> str:
    return " ".join(objection.words for objection in found)


def require_none(selection: Selection, trees: Sequence[str], force: bool = False) -> None:
    """Refuse work that has conflict markers, weakened tests or secrets.

    `trees` are the tree onto which the work lands, and then the tree of each commit that it becomes.
    """
    run, git = selection.run, selection.git
    conflicted = [path for path in run.state.checkpoints.conflicted if path in selection.paths]
    if marked := merge.with_markers(git, selection.target.id, conflicted):
        raise MarkersError(marked, advice.for_markers(run))
    if not force and (found := [*_weakened(selection), *_markers(selection), *_secrets(selection, trees)]):
        raise ObjectionError(found)


def _chain(selection: Selection) -> Iterator[tuple[RunState, Checkpoint]]:
    """Yield the run and those that it follows, each with its last checkpoint in the work."""
    state, target = selection.run.state, selection.target
    yield state, target
    while (
        earlier := history.predecessor_of(state)
    ) and state.landing.began_from in earlier.checkpoints.by_id:
        yield earlier, earlier.checkpoints.by_id[str(state.landing.began_from)]
        state = earlier


def _weakened(selection: Selection) -> Iterator[Objection]:
    """Yield an objection for each weakened run.

    A weakening counts only if its files are among those that land, and it was not dismissed.
    """
    for state, target in _chain(selection):
        ways = _weakenings(state, target)
        own = (
            changes.between(selection.git, state.checkpoints.base_of(target.id).id, target.id) if ways else []
        )
        landing = selection.paths.intersection(change.path for change in own)
        if standing := [way.what for way in ways if landing.intersection(way.paths or landing)]:
            whose = state.name if state is selection.run.state else f"{state.name}, whose work comes with it,"
            yield Objection("weakened", f"{whose} is weakened: {listing(standing)}.")


def _weakenings(state: RunState, target: Checkpoint) -> list[Weakening]:
    last_of_phase = {
        point.phase: point
        for point in state.progress.points
        if point.iteration <= target.iteration and (point.kept is not False or point.checkpoint == target.id)
    }
    # A restore takes the iteration number of its own time, and the files of an earlier point.
    same = (
        p
        for p in state.progress.points
        if target.kind == "restored" and p.digest == state.stage.current.digest
    )
    last_of_phase |= {point.phase: point for point in same}
    dismissed_at = state.stage.dismissed_at.get("weakened", -1)
    judged = (point for point in last_of_phase.values() if point.phase <= target.phase)
    dismissed = {way for p in state.progress.points if p.iteration == dismissed_at for way in p.weakened}
    ways = (way for point in judged if dismissed_at < point.iteration for way in point.weakened)
    return [way for way in ways if way not in dismissed]


def _markers(selection: Selection) -> Iterator[Objection]:
    edited = work.may_have_conflicted(selection.changes)
    if marked := merge.with_new_markers(selection.git, selection.old, selection.target.id, edited):
        yield Objection("markers", f"There are conflict markers in {listing(marked, 10)}.")


def _secrets(selection: Selection, trees: Sequence[str]) -> Iterator[Objection]:
    git, secrets, found = selection.git, selection.run.log.secrets, list[Pointer]()
    for old, new in pairwise(trees if secrets.names else ()):
        files = [change.raw_path for change in changes.between(git, old, new, with_counts=False)]
        found += leaks.in_files(git, secrets, trees[0], new, files)
    # This command may lack a variable that the run had. Then only what the run recorded can tell.
    for state, target in _chain(selection):
        points = [point for point in state.progress.points if point.iteration <= target.iteration]
        recorded = (place for point in (points if trees[2:] else points[-1:]) for place in point.secrets)
        found += (
            place for place in recorded if place.why not in os.environ and place.path in selection.paths
        )
    if found:
        earlier = (
            " If only an earlier commit has it, land the work as one commit, with -m." if trees[2:] else ""
        )
        yield Objection("secret", f"The work holds {secrets_words(list(dict.fromkeys(found)))}.{earlier}")
