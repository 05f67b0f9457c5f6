"""Pushing a run's work as a branch of its own, for a pull request."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.engine import enforcement
from ralph_tui.engine.held import Run
from ralph_tui.fleet.landing import (
    advice,
    catching_up,
    committing,
    ended,
    gh,
    history,
    message,
    objections,
    pipeline,
    reviewers,
    submodules,
    update,
)
from ralph_tui.fleet.landing.committing import Draft
from ralph_tui.fleet.landing.objections import Objection, ObjectionError
from ralph_tui.fleet.landing.pipeline import Destination, ProofFailsError
from ralph_tui.fleet.landing.proof import Tried
from ralph_tui.fleet.landing.selection import ConflictError, Selection
from ralph_tui.fleet.report import entries, pull_request
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId, Delivery, TreeId
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import listing
from ralph_tui.workspace import branches, changes, checkpoints, hooks, merge
from ralph_tui.workspace.branches import Branch, HookError, RejectedError
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class Publication(NamedTuple):
    branch: str
    url: str | None = None
    """The pull request's address. None without `gh`, or without a remote on GitHub."""
    body: str = ""
    left_out: dict[str, str] = {}
    objections: list[Objection] = []
    """If there are any, nothing was pushed."""


class _UnsoundError(Exception):
    """What was merged in has left the agent something to put right."""

    def __init__(self, source: str, trouble: str) -> None:
        self.source, self.trouble = source, trouble


class OpenPullRequest(RunRequest[Publication]):
    ready: bool = False
    check: bool = True
    title: str | None = None
    message: str | None = None
    force: bool = False
    hooks: bool = True

    def perform(self) -> Publication:
        for option, text in (("title", self.title), ("message", self.message)):
            if text is not None and not text.strip():
                raise InputError(f"The {option} is empty. Give one, or leave --{option} out.")
        try:
            with ended.holding_work(self) as run:
                return _Publisher(run, pipeline.Options(self.force, self.check, self.hooks)).publish(self)
        except ObjectionError as error:
            return Publication("", objections=error.found)
        except _UnsoundError as job:
            catching_up.resume(self.folder.id, job.source, job.trouble, {})
            raise CockpitError(
                f"With {job.source} merged in, {job.trouble}. Nothing was pushed. The run has resumed to fix "
                "that: wait for it, and then ask for the pull request again."
            ) from None

    def describe(self, result: Publication) -> str:
        if result.objections:
            return objections.words_of(result.objections)
        news = (
            f"The pull request is {result.url}"
            if result.url
            else "The pull request is yours to open, since that needs `gh` and a remote on GitHub."
        )
        return f"Pushed {result.branch}.{ended.left_out_notice(result.left_out)} {news}"


class _Publisher:
    def __init__(self, run: Run, options: pipeline.Options) -> None:
        self._run, self._options, self._git = run, options, Git.at_top(run.files.repo)
        enforcement.save_edits(run)
        self._branches = reviewers.branches_of(run, self._git)
        self._tip = _fetch_base(self._git, self._branches.base)
        self._pushed = reviewers.fetch_if_there(self._git, self._branches.head)

    def publish(self, request: OpenPullRequest) -> Publication:
        run, git, (base, head, owner) = self._run, self._git, self._branches
        self._note_a_merge()
        if self._pushed and run.files.are_ours:
            run.files.get_ready()
            if reviewers.take_in(run, git, str(head), self._pushed, self._tip):
                self._require_sound(str(head))
        try:
            selection, event, tried = self._push(request)
        except (ConflictError, ProofFailsError):
            if not (
                run.files.are_ours and (arrival := catching_up.arrival_from(run, git, str(base), self._tip))
            ):
                raise
            run.files.get_ready()
            catching_up.bring_in(run, run.state.checkpoints.taken[-1], arrival)
            self._require_sound(str(base))
            selection, event, tried = self._push(request)
        words, files = (
            self._wording(selection, None, selection.changes),
            changes.between(git, self._tip, event.commit),
        )
        entry = entries.entry_of(run.folder, run.state)._replace(files=tuple(files))
        body = run.log.secrets.mask(
            "\n\n".join([pull_request.body(entry, run.brief.check, tried.check), *words.closes])
        )
        title = run.log.secrets.mask(
            request.title or (request.message or words.subject).strip().partition("\n")[0]
        )
        wanted = gh.Wanted(head.name, owner, base.name, title, body, request.ready, request.title is not None)
        if url := gh.open_or_update(git, wanted):
            run.log.record(replace(event, url=url))
        return Publication(str(head), url, body, run.state.checkpoints.left_out)

    def _note_a_merge(self) -> None:
        """Record that the earlier pull request was merged, where git cannot see that.

        Once the branch is deleted, git alone cannot recognise a squash that reviewers have changed.
        """
        run, git, last = self._run, self._git, self._run.state.landing.published
        if self._pushed or not (last and last.delivery):
            return
        standing = history.latest_in(git, run.state, self._tip)
        if standing and standing.time >= last.delivery.time:
            return
        is_merged = gh.is_merged(git, last.url)
        if is_merged is None and not run.state.landing.accepts:
            is_merged = history.has_a_file_of(git, self._tip, last.delivery)
        if is_merged:
            run.log.record(ev.PullRequestMerged(self._tip))

    def _require_sound(self, source: str) -> None:
        run = self._run
        if trouble := update.examine(run) if self._options.check else catching_up.conflicts(run):
            catching_up.stop_for(run, source, trouble)
            raise _UnsoundError(source, trouble)

    def _push(self, request: OpenPullRequest) -> tuple[Selection, ev.Published, Tried]:
        """Add the proven work to the branch, unless it has that and the base already."""
        run, git, tip, pushed = self._run, self._git, self._tip, self._pushed
        base, head, _ = self._branches
        selection = Selection.of(run, git, run.state.checkpoints.taken[-1], tip)
        own, tree = self._merged(selection)
        submodules.copy_commits(run, selection.target.id, selection.changes, git.folder)
        has_base = pushed is not None and git.is_ancestor(tip, pushed)
        to = Destination(str(base), tip, [pushed, None if has_base else tip])
        if pushed and has_base and git.tree_of(pushed) == tree:
            commit, tried = pushed, pipeline.examine(selection, tree, to, self._options)
        else:
            earlier = run.state.landing.published
            since = earlier.delivery.checkpoint if pushed and earlier and earlier.delivery else None
            before = _with_the_base(git, pushed, tip) if pushed else None
            files = changes.between(git, before, tree) if before and since else selection.changes
            words = self._wording(selection, since, files)
            if request.message:
                subject, _, body = request.message.strip().partition("\n")
                words = words._replace(subject=subject, body=body.strip())
            elif request.title and not pushed:
                words = words._replace(subject=request.title)

            def drafts(tried: Tried) -> list[Draft]:
                if run.state.origin.kind.has_tasks and not (pushed or request.message):
                    return _for_each_task(selection, tip, tree, tried)
                if pushed and not has_base and not request.message:
                    return _after_a_merge(selection, f"Merge {base}", before, tree, words, tried)
                return [Draft(tree, message.write(selection, words, False, tried, is_pushed=True))]

            commit, _, tried, *_ = pipeline.commit(selection, tree, to, self._options, drafts)
        landed = checkpoints.keep(git, selection.applied, run.folder.id, commit)
        if commit != pushed:
            self._send(commit)
        delivery = Delivery(
            checkpoint=selection.target.id,
            landed=landed,
            commit=commit,
            before=tip,
            remote_branch=str(head),
            time=time.time(),
        )
        known, taken = run.state.landing.published, pushed and reviewers.taken(run, git, pushed, tip)
        kept = checkpoints.keep(git, own, run.folder.id)
        run.log.record(
            event := ev.Published(str(head), commit, kept, known.url if known else None, taken, delivery)
        )
        return selection, event, tried

    def _merged(self, selection: Selection) -> tuple[TreeId, TreeId]:
        """Return two trees: the base with the run's work, and that plus what only the pushed branch has."""
        run, git, tip, pushed, base = self._run, self._git, self._tip, self._pushed, str(self._branches.base)
        try:
            own = selection.merged_onto(tip, base)
        except ConflictError as error:
            way_on = advice.for_conflict(run, git, base, tip, error.paths)
            raise ConflictError(f"{error} Nothing was pushed. {way_on}", error.paths) from None
        if own == git.tree_of(tip):
            raise CockpitError(f"{run.state.name} has nothing that {base} lacks, so nothing was pushed.")
        if not pushed or run.files.are_ours or history.has_changes_of(git, tip, pushed):
            return own, own
        # Nothing is merged into the user's checkout, so for a run in place the reviewers' changes join here.
        tree, conflicts = merge.apply(git, pushed, reviewers.known(run, git, pushed, tip).files, own)
        if conflicts:
            raise CockpitError(
                f"Someone has changed the same lines of {listing(conflicts, 10)} on {self._branches.head}. "
                "Nothing was pushed. The run works in your checkout, so merge and push that branch with git."
            )
        return own, tree

    def _wording(self, selection: Selection, since: str | None, files: Sequence[Change]) -> message.Wording:
        run = self._run
        messages = message.messages_of(self._git, run.state, run.brief, selection.target, self._tip, since)
        is_follow_up = since is not None or message.is_follow_up(self._git, run.state, self._tip)
        return message.wording(
            message.Material(run.state, run.brief.goal, files, messages, False, is_follow_up)
        )

    def _send(self, commit: CommitId) -> None:
        git, head = self._git, self._branches.head
        has_hook = self._options.hooks and hooks.defined(git, ["pre-push"])
        try:
            with committing.folder_for_hooks(self._run, git, commit) if has_hook else nullcontext() as folder:
                branches.push(git, head, commit, None, folder)
        except HookError as error:
            remedy = (
                "If the work is at fault, send that to the agent as a message, and resume the run. "
                "--no-hooks pushes without it."
            )
            raise CockpitError(f"{error} {remedy}") from None
        except RejectedError as error:
            was_overtaken = reviewers.fetch_if_there(git, head) != self._pushed
            remedy = "Someone has just pushed to it, so" if was_overtaken else "Do what it asks, and"
            raise CockpitError(f"{error} {remedy} give this command again.") from None


def _for_each_task(selection: Selection, tip: CommitId, tree: TreeId, tried: Tried) -> list[Draft]:
    """Return a plan's commits on top of the base. The last one says what the whole has passed."""
    *earlier, last = committing.own_commits(selection, tip, tree)
    subject, _, body = last.message.strip().partition("\n")
    words = message.Wording(subject, body.strip())
    return [*earlier, last._replace(message=message.write(selection, words, False, tried, is_pushed=True))]


def _with_the_base(git: Git, pushed: CommitId, tip: CommitId) -> TreeId | None:
    """Return the pushed files with the base merged in, or None if they conflict."""
    tree, conflicts = merge.apply(git, pushed, git.merge_base(pushed, tip) or git.empty_tree(), tip)
    return None if conflicts else tree


def _after_a_merge(
    selection: Selection,
    subject: str,
    merged: TreeId | None,
    tree: TreeId,
    words: message.Wording,
    tried: Tried,
) -> list[Draft]:
    """Return the merge of a base that has moved, and then the run's change, so that a reviewer can read that.

    After a conflict the two cannot be told apart, and are one commit.
    """
    apart = [Draft(merged, subject)] if merged and merged != tree else []
    last = message.write(
        selection, words if apart else message.Wording(subject), False, tried, is_pushed=True
    )
    return [*apart, Draft(tree, last)]


def _fetch_base(git: Git, base: Branch) -> CommitId:
    try:
        return branches.fetch(git, base)
    except InputError as error:
        raise InputError(f"{error} A pull request needs it as its base, so push it first.") from None
