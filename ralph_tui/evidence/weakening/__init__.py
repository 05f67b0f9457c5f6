"""Ways in which a run has made its check easier to pass, compared with the start."""

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.evidence.weakening import scripts, suppressions, tests
from ralph_tui.journal.parts.progress import Stage
from ralph_tui.journal.records import Point, Weakening
from ralph_tui.journal.state import RunState
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, patches
from ralph_tui.workspace.git import Git

_LARGEST_DIFF_READ = 20_000


def find(git: Git, state: RunState, stage: Stage, brief: Brief, point: Point) -> tuple[Weakening, ...]:
    start, kind = state.phase_base, Classifier(brief).kind
    own = work.own_changes(git, point.checkpoint, state, brief, start) if point.digest or point.phase else []
    changed = [change for change in own if kind(change.path, change.is_binary) is Kind.WORK]
    # Only what was there at the start can be weakened; a new file matters as a place that tests moved to.
    old_paths = {change.path for change in changed if change.before != changes.ABSENT}
    readable = [c.raw_path for c in changed if old_paths and c.added + c.removed <= _LARGEST_DIFF_READ]
    hunks = patches.hunks(git, start, point.checkpoint, readable)
    in_old_files = [hunk for hunk in hunks if hunk.path in old_paths]
    return (
        *tests.find(hunks, old_paths, stage.baseline, point.check),
        *suppressions.find(in_old_files, stage.points),
        *scripts.find(brief.check, old_paths, lambda path: _versions(git, path, start, point.checkpoint)),
        *_vanished_tasks(point),
    )


def _versions(git: Git, path: str, *trees: str) -> list[str]:
    return [(patches.content(git, tree, path) or b"").decode(errors="replace") for tree in trees]


def _vanished_tasks(point: Point) -> list[Weakening]:
    if not (point.tasks and point.tasks.vanished):
        return []
    names = listing([f"“{name}”" for name in point.tasks.vanished])
    file = point.tasks.file
    return [Weakening(what=f"{names} left {file} without being marked done", paths=(file,))]
