"""Pushing a run's work as a branch of its own, for a pull request."""

from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.fleet import start
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.landing import ended, gh, history, message, proof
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


class OpenPullRequest(RunRequest[Publication]):
    ready: bool = False
    check: bool = True

    def perform(self) -> Publication:
        with ended.holding_work(self) as run:
            git, target, source = (
                Git.at_top(run.files.repo),
                enforcement.save_edits(run),
                original_branch(run),
            )
            base = named if (named := branches.named(git, source)).remote else branches.remote_of(git, source)
            tip, branch = _fetch_base(git, base), base._replace(name=start.branch_of(run.folder.id))
            old = history.landed_so_far(git, run.state, run.state.checkpoints.base_of(target.id).id, tip)
            selection = Selection.of(run, git, old, target)
            if (own := selection.merged_onto(tip, str(base))) == git.tree_of(tip):
                raise CockpitError(f"{run.state.name} has nothing that {base} lacks, so nothing was pushed.")
            selection.fetch_submodule_commits()
            earlier = _fetch_if_there(git, branch)
            tree = _with_reviewers_commits(run, git, earlier, tip, own) if earlier else own
            proven = proof.prove(run, git, target, tree, tip, self.check)
            parents = [earlier, None if earlier and git.is_ancestor(tip, earlier) else tip]
            words = message.write(selection, False, proven)
            is_same = earlier and not parents[1] and git.tree_of(earlier) == tree
            commit = earlier if earlier and is_same else git.commit_tree(tree, parents, words, as_user=True)
            branches.push(git, branch, commit, lease=None)
            known = run.state.landing.published
            pushed = ev.Published(
                str(branch), commit, checkpoints.keep(git, own, run.folder.id), known.url if known else None
            )
            run.log.record(pushed)
            entry = entries.entry_of(run.folder, run.state)._replace(
                files=tuple(changes.between(git, tip, tree))
            )
            body = run.log.secrets.mask(
                pull_request.body(entry, run.brief.check, proven.result if proven else None)
            )
            if not gh.is_installed():
                return Publication(str(branch), None, body, run.state.checkpoints.left_out)
            url = gh.open_or_update(
                git.folder, branch.name, base.name, words.partition("\n")[0], body, self.ready
            )
            run.log.record(replace(pushed, url=url))
            return Publication(str(branch), url, body, run.state.checkpoints.left_out)

    def describe(self, result: Publication) -> str:
        news = (
            f"The pull request is {result.url}"
            if result.url
            else "Without `gh`, the pull request is yours to open."
        )
        return f"Pushed {result.branch}.{ended.left_out_notice(result.left_out)} {news}"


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
