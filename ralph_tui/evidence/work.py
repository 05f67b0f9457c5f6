"""Measuring what the agent has changed, apart from notes and from what the check wrote."""

from collections.abc import Collection, Iterable
from functools import partial

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import tracking
from ralph_tui.evidence import paths, task_lists, work_log
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal.records import LOG_ENTRIES_COMPARED, Measurement, Size, Tasks, TreeId
from ralph_tui.journal.state import RunState
from ralph_tui.system.digest import digest
from ralph_tui.system.files import is_within
from ralph_tui.workspace import changes, merge, patches
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


def measure(
    git: Git,
    tree: TreeId,
    nested: dict[str, TreeId],
    state: RunState,
    brief: Brief,
    not_work: Collection[str] = (),
) -> Measurement:
    if (current := state.current) is None:
        marked = tuple(merge.with_markers(git, tree, state.checkpoints.conflicted))
        return Measurement(
            snapshot=tree, nested=nested, tasks=_tasks(git, tree, brief, state, []), conflicts=marked
        )
    classifier, differing = Classifier(brief), changes.between(git, current.checkpoint, tree)
    tasks = _tasks(git, tree, brief, state, differing)

    kind = partial(kind_of, classifier, tasks)

    def with_nested(own: list[Change], since: dict[str, TreeId]) -> list[Change]:
        inside = [
            change for change in changes.in_nested(git, since, nested) if kind(change) is not Kind.CACHE
        ]
        return [change for change in (*own, *inside) if change.path not in not_work]

    step = with_nested(_step(differing, state, classifier), current.nested)
    stepped = {change.path for change in step}
    own = with_nested(own_changes(git, tree, state, brief), state.progress.points[0].nested)
    counted = [change for change in own if kind(change) is not Kind.NOTES]
    changed = {change.path: (change.before, change.after) for change in step if kind(change) is Kind.WORK}
    work = [change for change in counted if kind(change) is Kind.WORK]
    return Measurement(
        snapshot=tree,
        has_new_work=any(kind(change) is not Kind.NOTES for change in step),
        size=_size_of(counted),
        step=_size_of([change for change in step if kind(change) is not Kind.NOTES]),
        digest=_digest(work) if changed else current.digest,
        changed=changed,
        also_changed=tuple(sorted(stepped.difference(changed))),
        tasks=tasks,
        log_subject=_log_subject(git, tree, brief, classifier) if brief.work_log in stepped else None,
        nested=nested,
        conflicts=_conflicts(git, tree, state, step),
    )


def has_new_work(git: Git, tree: TreeId, state: RunState, brief: Brief) -> bool:
    """Tell whether anything but notes and the check's output has changed since the last point."""
    classifier, current = Classifier(brief), state.stage.current
    step = _step(changes.between(git, current.checkpoint, tree), state, classifier)
    return any(kind_of(classifier, current.tasks, change) is not Kind.NOTES for change in step)


def may_have_conflicted(found: Iterable[Change]) -> list[str]:
    """Return the edited files except tests. In a test or a new file, conflict markers may be an example."""
    edited = (change.path for change in found if changes.ABSENT not in (change.before, change.after))
    return [path for path in edited if not paths.is_test(path)]


def kind_of(classifier: Classifier, tasks: Tasks | None, change: Change) -> Kind:
    """Return the kind of a changed file. The task list counts as notes even after the agent has moved it."""
    if tasks and is_within(change.path, tasks.file):
        return Kind.NOTES
    return classifier.kind(change.path, change.is_binary)


def own_changes(
    git: Git, tree: str, state: RunState, brief: Brief, base: str | None = None, with_counts: bool = True
) -> list[Change]:
    """Return the run's work: how its files differ from its base, apart from caches and the check's output."""
    differing = changes.between(git, base or state.checkpoints.base.id, tree, with_counts=with_counts)
    is_cache, is_check_output = Classifier(brief).is_cache, state.authorship.is_check_output
    return [each for each in differing if not (is_cache(each.path) or is_check_output(each.path, each.after))]


def size_of_step(git: Git, tree: TreeId, state: RunState, brief: Brief) -> Size:
    """Return the size of the changes since the last point."""
    classifier = Classifier(brief)
    step = _step(changes.between(git, state.stage.current.checkpoint, tree), state, classifier)
    return _size_of([change for change in step if classifier.kind(change.path) is not Kind.NOTES])


def _step(differing: list[Change], state: RunState, classifier: Classifier) -> list[Change]:
    """Return what the agent has changed since the last point."""
    own = (change for change in differing if state.authorship.since_point.get(change.path) != change.after)
    return [change for change in own if not classifier.is_cache(change.path)]


def _conflicts(git: Git, tree: str, state: RunState, step: list[Change]) -> tuple[str, ...]:
    """Return the files with conflict markers, from a merge of ours or from any operation of the agent's."""
    edited = dict.fromkeys([*state.stage.current.conflicts, *may_have_conflicted(step)])
    gained = merge.with_new_markers(git, state.checkpoints.base.id, tree, list(edited))
    return tuple(dict.fromkeys([*merge.with_markers(git, tree, state.checkpoints.conflicted), *gained]))


def _size_of(counted: list[Change]) -> Size:
    added, removed = sum(c.added for c in counted), sum(c.removed for c in counted)
    return Size(added=added, removed=removed, files=len(counted))


def _digest(since_start: list[Change]) -> str:
    if not since_start:
        return ""
    contents = sorted((change.raw_path, change.after) for change in since_start)
    return digest(repr(contents).encode())


def _tasks(git: Git, tree: str, brief: Brief, state: RunState, differing: list[Change]) -> Tasks | None:
    before, content = state.current and state.current.tasks, partial(task_lists.in_tree, git, tree)
    if brief.tasks is None:
        return None
    if not before or before.first_file != brief.tasks:
        return tracking.first(brief.tasks, content)
    if before.readable and not any(is_within(each.path, brief.tasks, before.file) for each in differing):
        return tracking.unchanged(before)
    if (data := content(brief.tasks)) is not None:
        return replace(tracking.follow(brief.tasks, data, before), file=brief.tasks, moved_from=None)
    file = before.file
    if content(file) is None:
        since_base = changes.between(git, state.checkpoints.base.id, tree)
        new_files = (change.path for change in since_base if change.before == changes.ABSENT)
        file = tracking.moved_to(before, new_files, content) or file
    return replace(
        tracking.follow(file, content(file), before), moved_from=brief.tasks if file != brief.tasks else None
    )


def _log_subject(git: Git, tree: str, brief: Brief, classifier: Classifier) -> str | None:
    entries = work_log.latest(patches.content(git, tree, brief.work_log) or b"", LOG_ENTRIES_COMPARED)
    if len(entries) < LOG_ENTRIES_COMPARED:
        return None
    return work_log.sole_subject(entries, lambda name: classifier.kind(name) is Kind.WORK)
