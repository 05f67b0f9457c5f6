"""Accepting a run's work into the user's repository: all of it checked, or nothing changed."""

from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.engine import enforcement
from ralph_tui.engine.held import Run
from ralph_tui.evidence.paths import lists_packages
from ralph_tui.fleet.control import restore
from ralph_tui.fleet.landing import (
    committing,
    ended,
    merging,
    message,
    objections,
    pipeline,
    submodules,
    ticks,
)
from ralph_tui.fleet.landing.committing import Draft
from ralph_tui.fleet.landing.objections import Objection, ObjectionError
from ralph_tui.fleet.landing.proof import Tried, objections_to
from ralph_tui.fleet.landing.selection import Selection
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.proof import subject
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import changes, checkout, checkpoints, hooks, worktrees
from ralph_tui.workspace.git import Git

MAY_BE_YOURS = "It worked in your checkout, so its files include any that you edited meanwhile."
_MOST_ATTEMPTS = 5


class Accepted(NamedTuple):
    name: str
    objections: list[Objection]
    """If there are any, nothing was accepted."""
    files: int = 0
    commit: CommitId | None = None
    uncommitted: tuple[str, ...] = ()
    """Notes that were left out, because the user has uncommitted changes in them."""
    commits: int = 1
    was_checked: bool = False
    is_partial: bool = False
    skipped: tuple[str, ...] = ()
    """The hooks and the signing that `git commit` would have run."""
    left_out: dict[str, str] = {}
    with_work_of: str | None = None
    """The run that this one followed, if its work came too."""
    ticked: str | None = None
    """The user's uncommitted task list, if tasks were ticked in it."""
    manifests: tuple[str, ...] = ()
    maybe_yours: tuple[str, ...] = ()
    """The files of a run in place, where nobody can tell the user's edits from the agent's."""
    warning: str = ""


class Accept(RunRequest[Accepted]):
    where: str | None = None
    commit: bool = True
    force: bool = False
    check: bool = True
    paths: tuple[str, ...] = ()
    message: str | None = None
    keep_commits: bool = False
    hooks: bool | None = None
    """Whether to run the user's git hooks. They run unless this is False."""
    branch: str | None = None

    def perform(self) -> Accepted:
        self._require_compatible_options()
        with (ended.holding_checkout if self.branch is None else ended.holding_work)(self) as run:
            git = Git.at_top(run.files.repo)
            if self.branch is not None:
                _require_new_branch(git, self.branch)
            chosen = self.where and restore.locate(run.state, self.where).checkpoint
            last = enforcement.save_edits(run)
            # Each attempt reads HEAD once. If the user commits meanwhile, the next starts from that commit.
            for _ in range(_MOST_ATTEMPTS):
                position = git.position()
                try:
                    return self._attempt(run, git, position, chosen or last)
                except ObjectionError as error:
                    return Accepted(run.state.name, error.found)
                except CockpitError:
                    if git.position() == position:
                        raise
            raise CockpitError(
                "Your branch keeps moving, so nothing was accepted. Try again once it has stopped."
            )

    def describe(self, result: Accepted) -> str:
        if result.objections:
            return objections.words_of(result.objections)
        commits = "commit" if result.commits == 1 else f"{result.commits} commits, up to"
        where = f"in {commits} {result.commit[:8]}" if result.commit else "staged"
        branch = f", on the new branch {self.branch}" if self.branch else ""
        how = f"{count(result.files, 'file')} {where}{branch}"
        sentences = [
            f"Accepted {result.name}: {how if result.files else 'it brings nothing new'}.",
            result.with_work_of and f"That includes the work of {result.with_work_of}, which it followed.",
            result.was_checked and "The check passes on the merged result.",
            result.warning,
            result.maybe_yours and f"{MAY_BE_YOURS} They are {listing(result.maybe_yours, 10)}.",
            result.is_partial and "Another accept brings the rest.",
            result.uncommitted and f"Left out, as uncommitted: {listing(result.uncommitted)}.",
            result.ticked and f"The finished tasks are ticked in your {result.ticked}.",
            result.skipped and f"Skipped {listing(result.skipped, 5)}.",
            result.manifests and f"It changes {listing(result.manifests)}, so you may need to install.",
        ]
        words = " ".join(str(sentence) for sentence in sentences if sentence)
        return words + ended.left_out_notice(result.left_out)

    def _require_compatible_options(self) -> None:
        needs_commit = self.message is not None or self.keep_commits or self.hooks or self.branch is not None
        if needs_commit and not self.commit:
            raise InputError("--no-commit goes with none of --message, --keep-commits, --hooks and --branch.")
        if self.message is not None and self.keep_commits:
            raise InputError("Give --message or --keep-commits, not both.")
        if self.message is not None and not self.message.strip():
            raise InputError("The message is empty. Give one, or leave --message out.")

    def _attempt(
        self, run: Run, git: Git, position: tuple[CommitId | None, str | None], target: Checkpoint
    ) -> Accepted:
        (head, branch), in_place = position, not run.files.are_ours
        onto = head or git.empty_tree()
        selection, tree, notes = merging.onto_head(run, git, head, target, self.paths, not self.branch)
        is_partial = bool(self.paths or self.where) and _leaves_more(selection, notes)
        result = Accepted(
            run.state.name, [], uncommitted=notes, is_partial=is_partial, warning=objections_to(run, target)
        )
        base = run.state.checkpoints.base_of(target.id).id
        if not run.state.landing.deliveries and selection.old != base:
            result = result._replace(with_work_of=run.state.origin.after)
        if arriving := changes.between(git, onto, tree, with_counts=False):
            if any(change.is_repository for change in selection.changes):
                submodules.copy_commits(run, target.id, selection.changes, git.folder)
                enforcement.save_edits(run)  # It notes that those commits are no longer left out.
            manifests = () if in_place else tuple(c.path for c in arriving if lists_packages(c.path))
            maybe_yours = tuple(c.path for c in arriving) if in_place and not self.paths else ()
            result = result._replace(files=len(arriving), manifests=manifests, maybe_yours=maybe_yours)
            result, tree = self._prepare(
                selection, pipeline.Destination(branch or "HEAD", head, [head]), tree, result
            )
            if git.position() != position:
                raise CockpitError("HEAD has moved.")
        # Keep these before any branch moves, so that `git gc` can never take what an undo needs.
        merged = git.commit_tree(tree, [result.commit or head], "Result")
        kept = checkpoints.keep(git, selection.applied, run.folder.id, merged)
        if arriving and self.branch:
            git.raw("branch", "--no-track", "--", self.branch, str(result.commit))
        elif arriving:
            # The check may have taken minutes.
            merging.require_nothing_overwritten(git, onto, tree, in_place)
            with checkout.switching(git, onto, tree, index_only=in_place):
                if result.commit:
                    checkout.move_head(git, head, result.commit, _reflog_reason(run))
        event = ev.Reviewed(
            "accepted",
            target.id,
            result.commit,
            landed=kept,
            is_partial=is_partial,
            branch=self.branch or branch,
            is_new_branch=bool(self.branch),
            before=head,
            tree=tree if arriving else None,
            ticked=None if self.branch else ticks.tick(selection, notes),
        )
        if not (arriving or self.branch) and _is_unrecorded_accept(run, git, head):
            event = replace(event, commit=head, before=git.commit_of("HEAD@{1}"), tree=tree)
        run.log.record(event)
        return result._replace(
            left_out=run.state.checkpoints.left_out, ticked=event.ticked and event.ticked[0]
        )

    def _prepare(
        self, selection: Selection, to: pipeline.Destination, tree: TreeId, result: Accepted
    ) -> tuple[Accepted, TreeId]:
        """Examine the tree, and make its commits. Returns the tree too, since a hook may change it."""
        run, git = selection.run, selection.git
        options = pipeline.Options(self.force, self.check, self.hooks is not False)

        def drafts(tried: Tried) -> list[Draft]:
            if self.keep_commits or (run.state.origin.kind.has_tasks and self.message is None):
                return committing.own_commits(selection, to.tip, tree)
            messages = message.messages_of(git, run.state, run.brief, selection.target, to.tip)
            work = message.Material(
                run.state,
                run.brief.goal,
                selection.changes,
                messages,
                result.is_partial,
                message.is_follow_up(git, run.state, to.tip),
            )
            return [
                Draft(
                    tree,
                    self.message or message.write(selection, message.wording(work), result.is_partial, tried),
                )
            ]

        if self.commit:
            made = pipeline.commit(selection, tree, to, options, drafts)
            skipped = () if options.hooks else tuple(hooks.in_use(git))
            result = result._replace(commit=made.commit, commits=made.commits, skipped=skipped)
            if made.tree != tree and not run.files.are_ours:
                warning = "Your hooks changed the commit, and not your files: `git diff` shows how."
                result = result._replace(warning=f"{result.warning} {warning}".strip())
            tree, tried = made.tree, made.tried
        else:
            tried = pipeline.examine(selection, tree, to, options)
        is_news = tried.check and (not tried.is_stored or tree != subject.tree_of(run, selection.target.id))
        return result._replace(was_checked=bool(is_news)), tree


def _reflog_reason(run: Run) -> str:
    return f"accept {run.folder.id}"


def _is_unrecorded_accept(run: Run, git: Git, head: CommitId | None) -> bool:
    """Tell whether HEAD was made by an accept that was killed before it recorded that.

    An undo needs that record.
    """
    is_recorded = any(accept.commit == head for accept in run.state.landing.accepts)
    return not is_recorded and checkout.was_last_moved_for(git, _reflog_reason(run))


def _leaves_more(selection: Selection, notes: tuple[str, ...]) -> bool:
    """Tell whether the run still has work to accept once this selection has landed."""
    run = selection.run
    rest = Selection.since(run, selection.git, selection.applied, run.state.checkpoints.taken[-1])
    return bool(rest.without(set(notes)).changes)


def _require_new_branch(git: Git, name: str) -> None:
    if name == "HEAD" or name.startswith("-") or git.ask("check-ref-format", f"refs/heads/{name}") is None:
        raise InputError(f"git does not allow {name!r} as the name of a branch. Choose another.")
    if worktrees.has_branch(git.folder, name):
        raise InputError(f"The branch {name} exists already. Choose another name.")
