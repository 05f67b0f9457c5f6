"""Working out the tree that an accept would give. Nothing is changed here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ralph_tui.engine.held import Run
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.fleet.landing import advice, history
from ralph_tui.fleet.landing.selection import ConflictError, Selection, require_nothing_unsaved
from ralph_tui.journal.parts.lifecycle import delivery_of
from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.workspace import changes, checkout
from ralph_tui.workspace.git import Git


class Merge(NamedTuple):
    selection: Selection
    """What lands."""
    tree: TreeId
    notes_left_out: tuple[str, ...] = ()
    """Notes, such as the task list, in which the user has uncommitted changes."""


def onto_head(
    run: Run, git: Git, head: CommitId | None, target: Checkpoint, paths: Sequence[str], in_checkout: bool
) -> Merge:
    """Merge the run's work up to `target` onto `head`, less what earlier accepts have brought.

    With `paths`, only those are merged.
    """
    onto = head or git.empty_tree()
    merged = _beside_uncommitted if in_checkout else _apart_from_checkout
    try:
        try:
            return merged(Selection.of(run, git, target, head).only(paths), onto)
        except ConflictError:
            if not (selection := _since_a_staged_accept(run, git, head, target)):
                raise
            return merged(selection.only(paths), onto)
    except ConflictError as error:
        if in_checkout and run.files.are_ours:
            require_nothing_unsaved(checkout.dirty_paths(git).intersection(error.paths))
        way_on = advice.for_conflict(run, git, git.branch() or "HEAD", head, error.paths)
        raise ConflictError(f"{error} Nothing was changed. {way_on}", error.paths) from None


def _since_a_staged_accept(run: Run, git: Git, head: CommitId | None, target: Checkpoint) -> Selection | None:
    """Select the work since the last accept, if that accept only staged its changes.

    The user may have edited what was staged, and then committed it by hand.
    """
    state = run.state
    if not state.landing.accepts or state.landing.accepts[-1].commit:
        return None
    base = history.without_predecessors(git, state, state.checkpoints.base_of(target.id).id, head)
    old = history.landed_by(git, state, delivery_of(state.landing.accepts[-1]), base)
    selection = Selection.since(run, git, old, target)
    return selection if selection.changes else None


def require_nothing_overwritten(git: Git, onto: str, tree: TreeId, index_only: bool) -> None:
    """Refuse if taking the checkout from `onto` to `tree` would lose uncommitted work."""
    arriving = changes.between(git, onto, tree, with_counts=False)
    require_nothing_unsaved(checkout.unsaved(git, arriving, tree, index_only))


def _apart_from_checkout(selection: Selection, onto: str) -> Merge:
    return Merge(selection, selection.merged_onto(onto, _branch_name(selection.git)))


def _beside_uncommitted(selection: Selection, onto: str) -> Merge:
    """Merge for a checkout that may have uncommitted changes.

    Notes with such changes are left out. Any other file with uncommitted changes is a conflict.
    """
    git, in_place = selection.git, not selection.run.files.are_ours
    checkout.require_at_rest(git)
    pending = selection
    if in_place:
        # The user may have discarded a file's change already, or committed it.
        paths = {change.path for change in selection.changes}
        pending = selection.without(paths - checkout.uncommitted(git, selection.changes))
    notes = _unsaved_notes(pending, onto)
    tree = pending.without(notes).merged_onto(onto, _branch_name(git))
    require_nothing_overwritten(git, onto, tree, in_place)
    return Merge(selection.without(notes), tree, tuple(sorted(notes)))


def _unsaved_notes(selection: Selection, onto: str) -> set[str]:
    """Return the notes in which the merge would overwrite something that the user has not committed."""
    run, git, in_place = selection.run, selection.git, not selection.run.files.are_ours
    uncommitted, kind = checkout.uncommitted(git, selection.changes, in_place), Classifier(run.brief).kind
    if notes := {path for path in uncommitted if kind(path) is Kind.NOTES}:
        with suppress(ConflictError):
            tree = selection.merged_onto(onto, _branch_name(git))
            return checkout.unsaved(git, [c for c in selection.changes if c.path in notes], tree, in_place)
    return notes


def _branch_name(git: Git) -> str:
    return git.branch() or "your checkout"
