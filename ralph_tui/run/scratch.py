"""A worktree that is thrown away, for the wizard's trial, the proofs, and what is about to land."""

import dataclasses
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.journal import events as ev
from ralph_tui.run.checks import Shell, Site
from ralph_tui.run.child import Supervisor
from ralph_tui.system import folders, processes
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line
from ralph_tui.workspace import worktrees
from ralph_tui.workspace.git import Git


class SetupError(CockpitError):
    pass


@contextmanager
def shell_at(commit: str, supervisor: Supervisor, origin: ev.Created, brief: Brief) -> Iterator[Shell]:
    """With the brief's `copy` and `setup`. It lies in the folder of the supervisor's mark."""
    repo, owner = Path(origin.repo), supervisor.mark.folder
    workdir, extras = folder_in(owner, repo), worktrees.matches(repo, brief.copy)
    processes.end(lambda: processes.of_runs([owner]))  # Those that a killed command has left.
    try:
        with worktrees.temporary(repo, workdir, extras, commit), supervisor:
            # The sandbox opens the folder of this branch, in which no run has its own.
            origin = replace(origin, in_place=False, branch=f"autobot/scratch/{origin.id}")
            shell = Shell(supervisor, Site(Git.at_top(workdir), origin, brief))
            for command in brief.setup:
                if not (result := shell.set_up(command, brief.duration)).passed:
                    raise SetupError(
                        f"The setup `{command}` failed: {last_line(result.output) or 'no output'}"
                    )
            yield shell
    finally:
        shutil.rmtree(folders.scratch_folder(workdir), ignore_errors=True)


@contextmanager
def copy_of(site: Site, owner: Path, supervisor: Supervisor) -> Iterator[Site]:
    """Of a run's files as they are. It needs no setup, and what is written there never reaches the agent."""
    workdir = folder_in(owner, Path(site.origin.repo))
    try:
        with worktrees.duplicate(site.git, workdir, lambda: supervisor.wait(0)) as git:
            copy = site._replace(git=git, origin=replace(site.origin, in_place=False))
            yield _away_from_checkout(copy) if site.origin.in_place else copy
    finally:
        shutil.rmtree(folders.scratch_folder(workdir), ignore_errors=True)


def _away_from_checkout(site: Site) -> Site:
    """The check of a run in place may name the checkout, and would then test that instead of the copy."""
    repo, folder, check = Path(site.origin.repo), str(site.git.folder), site.brief.check
    homes = ("~", "$HOME", "${HOME}") if repo.is_relative_to(Path.home()) else ()
    for name in (str(repo), *(f"{home}/{repo.relative_to(Path.home())}" for home in homes)):
        check = tuple(worktrees.with_folder_replaced(command, name, folder) for command in check)
    variables = site.extra_variables | {"RALPH_REPO": folder}
    return site._replace(brief=dataclasses.replace(site.brief, check=check), extra_variables=variables)


def folder_in(owner: Path, repo: Path) -> Path:
    """Some tools take a project's name from its folder."""
    return folders.for_work(owner / "scratch" / repo.name)
