"""The clean checkout: what a colleague would get from a tree, with the brief's `copy` and `setup`."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.engine import isolation
from ralph_tui.engine.child import Supervisor
from ralph_tui.engine.held import Run
from ralph_tui.engine.output import RawLog
from ralph_tui.engine.shell import Shell, Site
from ralph_tui.evidence.checks import check_log
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.proof.prepared import Prepared, ReadLog
from ralph_tui.system import folders, ports, processes
from ralph_tui.system.files import remove_folder
from ralph_tui.system.text import slug
from ralph_tui.workspace import changes, extras, nested, worktrees
from ralph_tui.workspace.git import Git, GitError


class Recipe(NamedTuple):
    """What a clean checkout is made from, besides a tree."""

    origin: ev.Created
    brief: Brief
    owner: Path
    """The folder of the run or command that the checkout is for. The checkout is made inside it."""
    iteration: int = 0
    ignored: Sequence[Path] | None = None
    """For a run in place, the checkout's ignored files. They take the place of `copy`."""

    @classmethod
    def of(cls, run: Run) -> Self:
        origin = run.state.origin
        is_in_place = origin.kind.is_steered and not origin.kind.has_worktree
        ignored = run.files.snapshots.protected if is_in_place else None
        return cls(origin, run.brief, run.folder.path, run.state.iteration, ignored)


class CleanCheckout:
    """A clean checkout, which has one folder at a time.

    The folder is made when it is first needed, and removed at the end of the `with` block.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        recipe: Callable[[], Recipe],
        open_log: Callable[[], RawLog | None] = lambda: None,
    ) -> None:
        """`recipe` is called for each tree, since a brief can be edited. The output goes to `open_log`."""
        self._current_recipe, self.recipe = recipe, recipe()
        self.is_new = False
        """Whether the folder was made for the tree that it holds."""
        self._supervisor, self._open_log = supervisor, open_log
        self._repo = Path(self.recipe.origin.repo)
        self._place: Path | None = None
        self._shell: Shell | None = None
        self._prepared: Prepared | None = None
        self._tree, self._head = TreeId(""), CommitId("")
        self._servers: set[int] = set()

    @classmethod
    def of(cls, run: Run, supervisor: Supervisor) -> Self:
        """Return a clean checkout for the process that writes the run. Its output goes to the run's logs."""
        return cls(supervisor, lambda: Recipe.of(run), lambda: run.log.open_output(check_log.OF_THE_PROOF))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def shell(self) -> Shell:
        """The shell of the present folder, even if its setup has failed."""
        assert self._shell, "It has been given a tree."
        return self._shell

    def new(self, tree: TreeId, head: CommitId | None, submodules_from: Path | None = None) -> Shell:
        """Make a new folder with this tree, in which HEAD is `head`. Raises SetupError.

        `submodules_from` is a worktree whose submodules have commits that the user's may lack.
        """
        shell = self.without_setup(tree, head, submodules_from)
        self._set_up(shell.site.git)
        return shell

    def without_setup(
        self, tree: TreeId, head: CommitId | None, submodules_from: Path | None = None
    ) -> Shell:
        """Make a new folder that is not set up, and so will not be reused."""
        self.close()
        self.recipe = self._current_recipe()
        git = self._check_out(tree, head)
        self._furnish(git, submodules_from)
        self._shell, self.is_new = Shell(self._supervisor, self._site(git), self._open_log), True
        return self._shell

    def reused(
        self, tree: TreeId, head: CommitId | None, keep_ignored: bool, submodules_from: Path | None = None
    ) -> Shell:
        """Bring the present folder to this tree, or make a new one if its setup would not hold for that.

        What earlier commands wrote is removed. With `keep_ignored`, their builds and caches stay.
        """
        self.recipe = self._current_recipe()
        if self._shell and self._prepared and self._has_recipe_of(self._shell.site.brief):
            git = self._shell.site.git
            differing = changes.between(git, self._tree, tree, with_counts=False)
            with suppress(GitError, OSError):  # A command may have wrecked it, or made a folder read-only.
                if self._prepared.holds_despite(differing) and self._prepared.clean_up(keep_ignored):
                    worktrees.check_out(git, tree)
                    if head and head != self._head:
                        worktrees.detach(git, head)
                    self.is_new &= tree == self._tree
                    self._tree, self._head = tree, head or self._head
                    self._shell = self._shell._replace(site=self._site(git))
                    return self._shell
        return self.new(tree, head, submodules_from)

    def rest(self) -> None:
        """Close the checkout unless it can be reused. Its servers may hold ports that others need."""
        if not self._prepared:
            self.close()

    def close(self) -> None:
        if self._servers:
            processes.end(lambda: processes.with_descendants(self._servers & self._supervisor.processes()))
        if self._shell:
            isolation.take_down_containers(self._shell.site.git.folder)
        if self._place:
            _remove(self._place)
        self._place, self._shell, self._prepared, self._servers = None, None, None, set()

    def _has_recipe_of(self, earlier: Brief) -> bool:
        return (earlier.setup, earlier.copy) == (self.recipe.brief.setup, self.recipe.brief.copy)

    def _check_out(self, tree: TreeId, head: CommitId | None) -> Git:
        repository, token = Git.at_top(self._repo), secrets.token_hex(4)
        self._place = _home(self.recipe.owner) / token
        self._tree, self._head = tree, head or repository.commit_tree(tree, [], "Begin the history")
        # Some tools take a project's name from its folder.
        workdir = self._place / f"{slug(self._repo.name)}-{token}"
        return worktrees.create_unlisted(repository, workdir, self._place / ".own", self._head, tree)

    def _furnish(self, git: Git, submodules_from: Path | None) -> None:
        origin, ignored = self.recipe.origin, self.recipe.ignored
        for source in filter(None, [submodules_from, origin.workdir]):
            nested.fill(git.folder, Path(source))
        if ignored is None:
            worktrees.furnish(self._repo, git.folder, extras.named_by(self._repo, self.recipe.brief.copy))
            return
        ours = (folders.state_folder(), folders.work_folder())
        wanted = [path for path in ignored if not any(own.is_relative_to(self._repo / path) for own in ours)]
        extras.transplant(self._repo, git.folder, wanted)

    def _site(self, git: Git) -> Site:
        recipe, temporary = self.recipe, folders.make_private_folder(folders.scratch_folder(git.folder))
        # The sandbox lets the folder of this branch's reference be written. No run's branch is in it.
        origin = replace(
            recipe.origin,
            in_place=False,
            replay=False,
            watched=None,
            branch=f"autobot/scratch/{recipe.origin.id}",
        )
        stands_for = None if recipe.ignored is None else self._repo
        return Site(git, origin, recipe.brief, recipe.iteration, {"TMPDIR": str(temporary)}, stands_for)

    def _set_up(self, git: Git) -> None:
        brief = self.recipe.brief
        if not brief.setup:
            self._prepared = Prepared(git, read=set())
            return
        origin = self.recipe.origin
        timeout = brief.duration if origin.kind.is_steered else brief.check_timeout
        before, reads = self._supervisor.processes(), ReadLog(git)
        try:
            for command in brief.setup:
                self.shell.set_up(command, timeout)
        finally:
            self._servers = self._supervisor.processes() - processes.with_descendants(before)
        # A server may read any file at any time, and keep it.
        self._prepared = None if self._servers else reads.finish()


def remove_leftovers(owner: Path) -> None:
    """Remove the clean checkouts of a process that was killed. The owner must have no other."""
    for place in _home(owner).glob("*"):
        _remove(place)


def _home(owner: Path) -> Path:
    return folders.for_work(owner / "clean")


def _remove(place: Path) -> None:
    for workdir in place.glob("[!.]*"):
        ports.release(workdir)
        remove_folder(folders.scratch_folder(workdir))
    remove_folder(place)
