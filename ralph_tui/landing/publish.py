"""Pushing a run's work as a branch of its own, for a pull request."""

from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.fleet import start
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CheckResult, CommitId, TreeId
from ralph_tui.landing import ended, gh, history, message, proof, submodules
from ralph_tui.landing.selection import Selection
from ralph_tui.landing.update import original_branch
from ralph_tui.report import entries, pull_request
from ralph_tui.run import enforcement
from ralph_tui.run.held import Run
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import listing
from ralph_tui.workspace import branches, changes, checkpoints, merge
from ralph_tui.workspace.branches import Branch
from ralph_tui.workspace.git import Git


class Publication(NamedTuple):
    branch: str
    url: str | None
    """None without `gh`."""
    body: str
    left_out: dict[str, str]


class _Push(NamedTuple):
    event: ev.Published
    subject: str
    files: list[changes.Change]
    """All that differs from the base, with the changes of reviewers."""
    check: CheckResult | None


class OpenPullRequest(RunRequest[Publication]):
    ready: bool = False
    check: bool = True

    def perform(self) -> Publication:
        with ended.holding_work(self) as run:
            git, target = Git.at_top(run.files.repo), enforcement.save_edits(run)
            base = _remote_base(git, original_branch(run))
            branch = base._replace(name=start.branch_of(run.folder.id))
            push = _push(run, git, target, base, branch, self.check)
            entry = entries.entry_of(run.folder, run.state)._replace(files=tuple(push.files))
            body = run.log.secrets.mask(pull_request.body(entry, run.brief.check, push.check))
            url = None
            if gh.is_installed():
                url = gh.open_or_update(git.folder, branch.name, base.name, push.subject, body, self.ready)
                run.log.record(replace(push.event, url=url))
            return Publication(str(branch), url, body, run.state.checkpoints.left_out)

    def describe(self, result: Publication) -> str:
        news = (
            f"The pull request is {result.url}"
            if result.url
            else "Without `gh`, the pull request is yours to open."
        )
        return f"Pushed {result.branch}.{ended.left_out_notice(result.left_out)} {news}"


def _push(run: Run, git: Git, target: Checkpoint, base: Branch, branch: Branch, may_check: bool) -> _Push:
    """Add one checked commit to the branch, unless it has the run's work and the base already."""
    tip = _fetch_base(git, base)
    old = history.landed_so_far(git, run.state, run.state.checkpoints.base_of(target.id).id, tip)
    selection = Selection.of(run, git, old, target)
    if (own := selection.merged_onto(tip, str(base))) == git.tree_of(tip):
        raise CockpitError(f"{run.state.name} has nothing that {base} lacks, so nothing was pushed.")
    submodules.copy_commits(run, target.id, selection.changes, git.folder)
    earlier = _fetch_if_there(git, branch)
    tree = _with_reviewers_commits(run, git, earlier, tip, own) if earlier else own
    proven = proof.prove(run, git, target, tree, tip, may_check)
    words, has_base = message.write(selection, False, proven), earlier and git.is_ancestor(tip, earlier)
    if earlier and has_base and git.tree_of(earlier) == tree:
        commit = earlier
    else:
        commit = git.commit_tree(tree, [earlier, None if has_base else tip], words, as_user=True)
    branches.push(git, branch, commit, lease=None)
    known, kept = run.state.landing.published, checkpoints.keep(git, own, run.folder.id)
    run.log.record(event := ev.Published(str(branch), commit, kept, known.url if known else None))
    subject = words.partition("\n")[0]
    return _Push(event, subject, changes.between(git, tip, tree), proven.result if proven else None)


def _remote_base(git: Git, source: str) -> Branch:
    named = branches.named(git, source)
    return named if named.remote else branches.remote_of(git, source)


def _fetch_base(git: Git, base: Branch) -> CommitId:
    try:
        return branches.fetch(git, base)
    except InputError as error:
        raise InputError(f"{error} A pull request needs it as its base, so push it first.") from None


def _fetch_if_there(git: Git, branch: Branch) -> CommitId | None:
    try:
        return branches.fetch(git, branch)
    except InputError:
        return None


def _with_reviewers_commits(run: Run, git: Git, earlier: CommitId, tip: CommitId, own: TreeId) -> TreeId:
    """Only what the run has changed since the last push goes on top of the branch."""
    published = run.state.landing.published
    old = published.own if published else git.merge_base(earlier, tip) or git.empty_tree()
    tree, conflicts = merge.apply(git, earlier, old, own)
    if conflicts:
        branch = published.branch if published else "the pull request's branch"
        raise CockpitError(
            f"Someone has changed the same lines of {listing(conflicts, 10)} on {branch}. "
            f"`ralph-cockpit update {run.folder.id} --onto {published.branch if published else 'BRANCH'}` "
            "hands that to the agent. Nothing was pushed."
        )
    return tree
