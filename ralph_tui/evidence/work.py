"""Measuring what the agent has changed, apart from notes and from what the check wrote."""

import hashlib
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal.records import Point, Size
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import changes
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class Work(NamedTuple):
    """The fields of a `Point` that the files decide."""

    size: Size = Size()
    tree: str = ""
    changed: dict[str, tuple[str, str]] = {}  # noqa: RUF012
    also_changed: tuple[str, ...] = ()

    def at(self, iteration: int, checkpoint: str) -> Point:
        return Point(iteration=iteration, checkpoint=checkpoint, **self._asdict())


def measure(git: Git, tree: str, state: RunState, brief: Brief) -> Work:
    standing = state.standing
    if standing is None:
        return Work()
    kind = Classifier(brief).kind
    step = [
        change
        for change in changes.between(git, standing.checkpoint, tree)
        if change.path not in state.check_created
        and state.check_wrote.get(change.path) != change.after
        and kind(change.path) is not Kind.CACHE
    ]
    own = state.touched | {change.path for change in step}
    since_start = changes.between(git, state.points[0].checkpoint, tree)
    counted = [change for change in since_start if change.path in own and kind(change.path) is not Kind.NOTES]
    changed = {
        change.path: (change.before, change.after) for change in step if kind(change.path) is Kind.WORK
    }
    return Work(
        size=size_of(counted),
        tree=tree_id([c for c in counted if kind(c.path) is Kind.WORK]) if changed else standing.tree,
        changed=changed,
        also_changed=tuple(change.path for change in step if change.path not in changed),
    )


def size_of(counted: list[Change]) -> Size:
    return Size(
        added=sum(c.added for c in counted), removed=sum(c.removed for c in counted), files=len(counted)
    )


def tree_id(since_start: list[Change]) -> str:
    if not since_start:
        return ""
    contents = sorted((change.raw_path, change.after) for change in since_start)
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
