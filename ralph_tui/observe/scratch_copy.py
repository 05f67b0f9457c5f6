"""Running the check on commits and checkpoints, in a copy outside the repository."""

from pathlib import Path

from ralph_tui.evidence import check_log
from ralph_tui.journal.records import CommitId
from ralph_tui.run.checks import Shell, Site
from ralph_tui.run.child import Supervisor
from ralph_tui.run.held import Run
from ralph_tui.run.iterations import Checked
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.workspace import history, worktrees
from ralph_tui.workspace.git import DirectGit


class ScratchCopy:
    def __init__(self, run: Run, supervisor: Supervisor, folder: Path) -> None:
        self._run, self._supervisor, self._folder = run, supervisor, folder
        self._is_set_up = self.check_could_run = False

    def check(self, commit: CommitId) -> Checked:
        if not self._run.brief.check:
            return Checked(None)
        shell = self.shell_with(commit)
        if self._run.state.origin.watched:
            shell = shell._replace(open_log=lambda: self._run.log.open_output(check_log.NAME))
        judged, results = shell.check()
        self.check_could_run |= all(result.exit_code not in CANNOT_RUN for result in results)
        return Checked(judged)

    def shell_with(self, tree: str) -> Shell:
        run, brief, copy = self._run, self._run.brief, self._folder / "files"
        history.export(run.files.git, tree, copy, self._folder / "index")
        # Without the ceiling, a git command in the check would find a repository above the copy.
        ceiling = {"GIT_CEILING_DIRECTORIES": str(self._folder)}
        site = Site(DirectGit(copy), run.state.origin, brief, run.state.iteration, ceiling)
        shell = Shell(self._supervisor, site, note=run.log.note)
        if not self._is_set_up:
            worktrees.copy_in(run.files.folder, copy, worktrees.matches(run.files.folder, brief.copy))
            # The first commits may lack what the setup needs, so it is tried until it works.
            self._is_set_up = all(shell.set_up(line, brief.check_timeout).passed for line in brief.setup)
        return shell
