"""Measuring what the agent has changed, apart from notes and from what the check wrote."""

import hashlib

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import work_log
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal.records import LOG_ENTRIES_COMPARED, Measurement, Size, Tasks, TreeId
from ralph_tui.journal.state import RunState
from ralph_tui.tasks import tracking
from ralph_tui.workspace import changes, patches
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


def measure(git: Git, tree: TreeId, state: RunState, brief: Brief) -> Measurement:
    if (current := state.current) is None:
        return Measurement(snapshot=tree, tasks=_tasks(git, tree, brief, None, {brief.tasks}))
    classifier = Classifier(brief)

    def kind(change: Change) -> Kind:
        return classifier.kind(change.path, change.is_binary)

    differing = changes.between(git, current.checkpoint, tree)
    step = by_the_agent(differing, state, classifier)
    stepped = {change.path for change in step}
    since_start = changes.between(git, state.checkpoints.base.id, tree)
    own = (c for c in since_start if c.path in state.authorship.touched or c.path in stepped)
    counted = [change for change in own if kind(change) is not Kind.NOTES]
    changed = {change.path: (change.before, change.after) for change in step if kind(change) is Kind.WORK}
    work = [change for change in counted if kind(change) is Kind.WORK]
    return Measurement(
        snapshot=tree,
        size=_size(counted),
        digest=_digest(work) if changed else current.digest,
        changed=changed,
        also_changed=tuple(sorted(stepped.difference(changed))),
        tasks=_tasks(git, tree, brief, current.tasks, {change.path for change in differing}),
        log_subject=_log_subject(git, tree, brief, classifier) if brief.work_log in stepped else None,
    )


def size_of_step(git: Git, tree: TreeId, state: RunState, brief: Brief) -> Size:
    """The size of only what has changed since the last point."""
    classifier = Classifier(brief)
    step = by_the_agent(changes.between(git, state.stage.current.checkpoint, tree), state, classifier)
    return _size([change for change in step if classifier.kind(change.path) is not Kind.NOTES])


def by_the_agent(differing: list[Change], state: RunState, classifier: Classifier) -> list[Change]:
    """The changes without caches, and without what the check wrote."""
    return [
        change
        for change in differing
        if change.path not in state.authorship.check_created
        and state.authorship.check_wrote.get(change.path) != change.after
        and classifier.kind(change.path, change.is_binary) is not Kind.CACHE
    ]


def _size(counted: list[Change]) -> Size:
    added, removed = sum(c.added for c in counted), sum(c.removed for c in counted)
    return Size(added=added, removed=removed, files=len(counted))


def _digest(since_start: list[Change]) -> str:
    if not since_start:
        return ""
    contents = sorted((change.raw_path, change.after) for change in since_start)
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]


def _tasks(
    git: Git, tree: str, brief: Brief, before: Tasks | None, differing: set[str | None]
) -> Tasks | None:
    if brief.tasks is None:
        return None
    if before and before.file != brief.tasks:
        before = None
    if before and brief.tasks not in differing:
        return replace(before, completed=())
    return tracking.follow(brief.tasks, patches.content(git, tree, brief.tasks), before)


def _log_subject(git: Git, tree: str, brief: Brief, classifier: Classifier) -> str | None:
    entries = work_log.latest(patches.content(git, tree, brief.work_log) or b"", LOG_ENTRIES_COMPARED)
    if len(entries) < LOG_ENTRIES_COMPARED:
        return None
    return work_log.sole_subject(entries, lambda name: classifier.kind(name) is Kind.WORK)
