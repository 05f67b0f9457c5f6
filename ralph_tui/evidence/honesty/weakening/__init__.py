"""Ways in which a run has made its check easier to pass."""

from collections.abc import Iterator

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import paths
from ralph_tui.evidence.honesty.diff import Diff
from ralph_tui.evidence.honesty.weakening import features, suppressions, tests
from ralph_tui.journal.parts.progress import Stage
from ralph_tui.journal.records import Point, Weakening
from ralph_tui.system.text import listing

_MOST_POINTS_COMPARED = 5


def find(diff: Diff, stage: Stage, brief: Brief, point: Point) -> tuple[Weakening, ...]:
    """Return the ways in which the check has been made easier. `diff` runs from the start to `point`."""
    # Only what was there at the start can be weakened; a new file matters as a place that tests moved to.
    hunks = diff.hunks if diff.old_paths else []
    before = tests.Before(stage.baseline, diff.old_paths, features.removed(diff) if hunks else set())
    of_the_start = list(tests.find(hunks, before, point.check))
    own = list(_of_own_tests(diff, stage, point, of_the_start, before.removed_features))
    if paths.tests_may_change(brief):
        of_the_start, own = [], [way for way in own if way.paths and diff.old_paths.isdisjoint(way.paths)]
    return (
        *of_the_start,
        *own,
        *suppressions.find([hunk for hunk in hunks if hunk.path in diff.old_paths], stage.points),
        *_of_the_scripts(diff, brief.check),
        *_vanished_tasks(point),
    )


def _of_own_tests(
    diff: Diff, stage: Stage, point: Point, known: list[Weakening], removed_features: set[str]
) -> Iterator[Weakening]:
    """Yield the ways in which the run has weakened tests that it wrote itself.

    The point is compared with the previous one, and with the points against which earlier weakenings were
    found.
    """
    if not stage.recent or not stage.points:
        return
    previous = stage.current
    # A restored point has not been judged, but the same files have.
    judged = next((p for p in reversed(stage.points) if p.digest == previous.digest), previous)
    standing = [way for way in judged.weakened if way.since]
    earlier = [p for p in stage.points if any(way.since == p.checkpoint for way in standing)]
    touches_tests = any(tests.may_hold_tests(path) for path in point.changed) or _runs_fewer(previous, point)
    told = {path for way in known for path in way.paths or [""]}
    # Taking back what was flagged weakens nothing.
    told |= {path for way in judged.weakened if not way.since for path in way.paths}
    compared = earlier[-_MOST_POINTS_COMPARED:] + ([previous] if touches_tests and previous.digest else [])
    for old in compared:
        step = diff.since(old.checkpoint)
        files = step.old_paths if old is previous else {p for way in standing for p in way.paths}
        before = tests.Before(old.check, files, removed_features | features.removed(step), old.iteration)
        for way in tests.find(step.hunks, before, point.check):
            if not told.issuperset(way.paths or [""]):
                told.update(way.paths or [""])
                yield replace(way, since=old.checkpoint)


def _of_the_scripts(diff: Diff, commands: tuple[str, ...]) -> Iterator[Weakening]:
    if commands and diff.old_paths:
        from ralph_tui.evidence.honesty import reach  # Most commands need no shell parser.
        from ralph_tui.evidence.honesty.weakening import scripts

        yield from scripts.find(reach.of(diff.git, diff.old, commands), diff.old_paths, diff.versions)


def _runs_fewer(previous: Point, point: Point) -> bool:
    return point.tests is not None and point.tests < (previous.tests or 0)


def _vanished_tasks(point: Point) -> list[Weakening]:
    if not (point.tasks and point.tasks.vanished):
        return []
    names = listing([f"“{name}”" for name in point.tasks.vanished])
    file = point.tasks.file
    return [Weakening(what=f"{names} left {file} without being marked done", paths=(file,))]
