"""Making the commits that land. No branch moves here, so a failure changes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ralph_tui.engine.held import Run
from ralph_tui.evidence import subjects
from ralph_tui.fleet.landing import history, proof
from ralph_tui.fleet.landing.selection import Selection
from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import changes, hooks, merge, worktrees
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class Draft(NamedTuple):
    tree: TreeId
    message: str
    author: dict[str, str] = {}
    """The author, as environment variables for git. Without them the user is the author."""


def own_commits(selection: Selection, head: CommitId | None, result: TreeId) -> list[Draft]:
    """Return the run's commits, replayed on `head` for the selected files.

    One more commit adds whatever else `result` has.
    """
    run, git, drafts = selection.run, selection.git, []
    tree, paths = git.tree_of(head or git.empty_tree()), selection.paths
    if (inherited := _with_predecessors_work(selection, head, tree, result)) != tree:
        subject = subjects.of_files(changes.between(git, tree, inherited))
        drafts.append(Draft(inherited, f"{subject}\n\nFrom the loop {run.state.origin.after}."))
        tree = inherited
    for commit in still_to_land(git, run.state, selection.target, head):
        parent = git.commit_of(f"{commit}^") or git.empty_tree()
        wanted = [change for change in changes.between(git, parent, commit) if change.path in paths]
        if (following := _repeated(git, tree, (parent, commit), wanted, result)) != tree:
            facts = git.text("log", "-1", "--no-show-signature", "--format=%an%n%ae%n%aI%n%B", commit)
            *author, message = facts.split("\n", len(hooks.AUTHOR))
            drafts.append(
                Draft(following, run.log.secrets.mask(message), dict(zip(hooks.AUTHOR, author, strict=True)))
            )
            tree = following
    if rest := changes.between(git, tree, result):
        drafts.append(Draft(result, f"{subjects.of_files(rest)}\n\nFrom the loop {run.folder.id}."))
    return drafts


def still_to_land(git: Git, state: RunState, target: Checkpoint, head: str | None) -> list[str]:
    """Return the commits of the run's own branch whose changes `head` lacks, oldest first."""
    saved, standing = state.checkpoints, history.latest_in(git, state, head)
    landed = saved.by_id.get(standing.checkpoint) if standing and not standing.is_partial else None
    ends = [head, saved.by_id[saved.first].head, saved.base.head, landed and landed.head]
    options = ("--reverse", "--topo-order", "--no-merges", "--ignore-missing")
    listed = git.text(
        "rev-list", *options, target.head or "HEAD", *(f"^{end}" for end in ends if end)
    ).split()
    # What comes back from a pull request repeats the commits that it was made from.
    return [commit for commit in listed if all(commit != push.commit for push in state.landing.pushes)]


def _repeated(git: Git, onto: TreeId, step: tuple[str, str], wanted: list[Change], result: TreeId) -> TreeId:
    """Return `onto` with a commit's changes applied, without undoing any line of the branch.

    Where a conflicting change only adds lines, they are kept beside the branch's. Any other conflicting file
    is taken from `result`, where it was resolved.
    """
    tree, conflicts = merge.apply(git, onto, *step, wanted, prefer=result)
    added = [c.path for c in wanted if c.path in conflicts and not (c.removed or c.is_binary) and c.before]
    if not added:
        return tree
    marked = merge.apply(git, onto, *step, wanted, markers=("ours", "theirs")).tree
    return merge.with_contents(git, tree, merge.keeping_both(git, marked, added, result))


def _with_predecessors_work(
    selection: Selection, head: CommitId | None, tree: TreeId, result: TreeId
) -> TreeId:
    """Return `tree` with the work of the runs that this one followed, as far as that is still to land.

    This run's commits build on that work, so it must land before them.
    """
    git, state, paths = selection.git, selection.run.state, selection.paths
    base = state.checkpoints.base_of(selection.target.id).id
    earlier = history.without_predecessors(git, state, base, head)
    wanted = [change for change in changes.between(git, earlier, base) if change.path in paths]
    return _repeated(git, tree, (earlier, base), wanted, result) if wanted else tree


def without_hooks(
    git: Git, parents: Sequence[CommitId | None], drafts: Sequence[Draft], sign: bool
) -> CommitId:
    for draft in drafts:
        made = git.using(draft.author).commit_tree(
            draft.tree, parents, draft.message, as_user=True, sign=sign
        )
        parents = [made]
    return made


def with_hooks(run: Run, git: Git, parents: Sequence[CommitId | None], drafts: Sequence[Draft]) -> CommitId:
    """Commit as `git commit` would. What a hook changes is carried on into the later commits."""
    known = [parent for parent in parents if parent]
    start, *merged = known or [git.commit_tree(git.empty_tree(), [], "Begin the history")]
    made = start
    with folder_for_hooks(run, git, start) as folder:
        plain, hooked, previous = Git.at_top(folder), hooks.as_in(git, folder).as_user(), git.tree_of(start)
        for parent in merged:
            plain.index_file.with_name("MERGE_HEAD").write_text(f"{parent}\n")
            plain.index_file.with_name("MERGE_MODE").write_text("no-ff")
        for draft in drafts:
            worktrees.check_out(plain, merge.apply(git, made, previous, draft.tree, prefer=draft.tree).tree)
            made, previous = hooks.commit(hooked.using(draft.author), draft.message), draft.tree
    return made


@contextmanager
def folder_for_hooks(run: Run, git: Git, commit: CommitId) -> Iterator[Path]:
    with proof.clean_checkout(run) as checkout:
        folder = checkout.without_setup(git.tree_of(commit), commit).site.git.folder
        hooks.link_tools(git, folder)
        yield folder
