"""Making the commits that land. No branch moves here, so a failure changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.evidence import subjects
from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.landing import history, proof
from ralph_tui.landing.selection import Selection
from ralph_tui.run.held import Run
from ralph_tui.workspace import changes, hooks, merge
from ralph_tui.workspace.git import Git

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


class Draft(NamedTuple):
    tree: TreeId
    message: str
    author: dict[str, str] = {}
    """Variables for git. Without them the user is the author."""


def own_commits(selection: Selection, head: CommitId | None, result: TreeId) -> list[Draft]:
    """The run's commits, repeated on `head` for the selected files. A last one adds whatever they lack."""
    run, git, drafts = selection.run, selection.git, []
    tree, paths = git.tree_of(head or git.empty_tree()), {change.path for change in selection.changes}
    saved = run.state.checkpoints
    if (inherited := _with_predecessors_work(selection, head, tree)) != tree:
        subject = subjects.of_files(changes.between(git, tree, inherited))
        drafts.append(Draft(inherited, f"{subject}\n\nFrom the loop {run.state.origin.after}."))
        tree = inherited
    not_own = [f"^{commit}" for commit in (head, saved.by_id[saved.first].head, saved.base.head) if commit]
    options = ("--reverse", "--topo-order", "--no-merges", "--ignore-missing")
    for commit in git.text("rev-list", *options, selection.target.head or "HEAD", *not_own).split():
        parent = git.commit_of(f"{commit}^") or git.empty_tree()
        wanted = [change for change in changes.between(git, parent, commit) if change.path in paths]
        if (following := merge.apply(git, tree, parent, commit, wanted, new_lines_win=True).tree) != tree:
            facts = git.text("log", "-1", "--no-show-signature", "--format=%an%n%ae%n%aI%n%B", commit)
            *author, message = facts.split("\n", len(_AUTHOR))
            drafts.append(
                Draft(following, run.log.secrets.mask(message), dict(zip(_AUTHOR, author, strict=True)))
            )
            tree = following
    if rest := changes.between(git, tree, result):
        drafts.append(Draft(result, f"{subjects.of_files(rest)}\n\nFrom the loop {run.folder.id}."))
    return drafts


def _with_predecessors_work(selection: Selection, head: CommitId | None, tree: TreeId) -> TreeId:
    """The commits of a run that followed another build on that run's work, so it must land before them."""
    git, state, paths = selection.git, selection.run.state, {change.path for change in selection.changes}
    base = state.checkpoints.base_of(selection.target.id).id
    earlier = history.without_predecessors(git, state, base, head)
    wanted = [change for change in changes.between(git, earlier, base) if change.path in paths]
    return merge.apply(git, tree, earlier, base, wanted, new_lines_win=True).tree if wanted else tree


def without_hooks(git: Git, head: CommitId | None, drafts: Sequence[Draft]) -> CommitId:
    for draft in drafts:
        head = git.using(draft.author).commit_tree(draft.tree, [head], draft.message, as_user=True)
    assert head, "There is a draft."
    return head


def with_hooks(run: Run, git: Git, head: CommitId | None, drafts: Sequence[Draft]) -> CommitId:
    """As `git commit` would. What a hook changes is carried on into the later commits."""
    start = head or git.commit_tree(git.empty_tree(), [], "Begin the history")
    with proof.clean_checkout(run) as checkout:
        made, previous = start, git.tree_of(start)
        inside = Git.at_top(checkout.without_setup(previous, start).site.git.folder)
        for draft in drafts:
            tree = merge.apply(git, made, previous, draft.tree, prefer=draft.tree).tree
            inside.raw("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
            made = hooks.commit(git, inside.as_user().using(draft.author), draft.message)
            previous = draft.tree
    return made
