"""Running a brief's own commands: the same way for a run, an observer, a replay and the form's trial."""

import dataclasses
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.engine import clashes, isolation
from ralph_tui.engine.child import Child, Launch, Supervisor
from ralph_tui.engine.confinement import Confinement, Needs
from ralph_tui.engine.output import Ends, RawLog
from ralph_tui.evidence.checks import check_log, known_failures
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult
from ralph_tui.system import ports
from ralph_tui.system.digest import digest
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line
from ralph_tui.workspace import branches, extras
from ralph_tui.workspace.git import Git

_OUTPUT_READ = 4_000_000
# With these, a `tmux` typed by the agent would reach the server that holds every run.
_PANE_VARIABLES = ("TMUX", "TMUX_PANE")


class SetupError(CockpitError):
    def __init__(self, command: str, failure: str) -> None:
        super().__init__(f"The setup `{command}` {failure}")
        self.clause = f"the setup `{command}` {failure}"


class Site(NamedTuple):
    """Where a run's programs are started, and with which environment and sandbox."""

    git: Git
    origin: ev.Created
    brief: Brief
    iteration: int = 0
    extra_variables: dict[str, str] = {}
    stands_for: Path | None = None
    """The user's checkout, if this is the clean checkout of a run in place.

    In commands and variables, its path is replaced by this site's.
    """
    tip_check: CheckResult | None = None
    """In a plan, what the check says of the tip. Those failures are no sign of a clash with another check."""

    def environment(self) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if name not in _PANE_VARIABLES}
        variables |= {"RALPH_RUN": self.origin.id, "RALPH_ITERATION": str(self.iteration)}
        variables |= {"RALPH_REPO": self.origin.repo, "RALPH_PORT": str(ports.first_for(self.git.folder))}
        variables = {name: self.localised(value) for name, value in variables.items()}
        variables["PWD"] = str(self.git.folder)
        if self.origin.kind.has_worktree:
            variables |= isolation.variables_for(self.git.folder, variables)
        if self.brief.setup and self.origin.kind.has_worktree:
            variables = isolation.with_own_venv(variables, self.git.folder / ".venv")
        if self.brief.assignment:
            variables["RALPH_TASK"] = self.brief.assignment.id
        if self.brief.branch:
            variables["RALPH_BRANCH"] = branches.named(self.git, self.brief.branch).name
        if self.brief.upstream:
            # `git rebase --continue` would wait for an editor.
            variables |= {"RALPH_UPSTREAM": self.brief.upstream, "GIT_EDITOR": "true"}
        return variables | self.extra_variables

    def localised(self, text: str) -> str:
        """Return a command or a value with the path `stands_for` replaced by this site's folder."""
        if self.stands_for is None:
            return text
        names, folder = [str(self.stands_for)], str(self.git.folder)
        if self.stands_for.is_relative_to(Path.home()):
            names += (
                f"{home}/{self.stands_for.relative_to(Path.home())}" for home in ("~", "$HOME", "${HOME}")
            )
        for name in names:
            text = extras.with_folder_replaced(text, name, folder)
        return text

    def confinement(self, needs: Callable[[], Needs] = Needs) -> Confinement | None:
        return Confinement(self.git, self.origin, self.brief, needs()) if self.brief.sandbox else None


class Shell(NamedTuple):
    supervisor: Supervisor
    site: Site
    open_log: Callable[[], RawLog | None] = lambda: None
    note: Callable[[str], object] = lambda _: None
    between_checks: str = check_log.CHECKED_AGAIN
    is_held_out: bool = False
    """If set, none of the output may be recorded, not even a path that the sandbox refuses."""

    def set_up(self, command: str, timeout: float | None) -> None:
        """Run one command of the setup. What it leaves running stays until the end. Raises SetupError."""
        confinement = self.site.confinement()
        if (result := self._run(command, command, timeout, confinement, is_setup=True)).passed:
            return
        how = "used the whole duration" if result.exit_code is None else f"exited {result.exit_code}"
        said = last_line(result.output) or "no output"
        for refusal in list(confinement.refused.values())[-1:] if confinement else ():
            way = f"; add {refusal.entry} to `{refusal.key}`" if refusal.entry else ""
            said += f" ({refusal.reason.rstrip('.')}{way})"
        raise SetupError(Secrets(os.environ).mask(command), f"{how}: {said}")

    def with_check(self, commands: Sequence[str]) -> "Shell":
        """Return a shell whose check is these commands."""
        brief = dataclasses.replace(self.site.brief, check=tuple(commands))
        tip_check = self.site.tip_check if brief.check == self.site.brief.check else None
        return self._replace(site=self.site._replace(brief=brief, tip_check=tip_check))

    def test(self, command: str) -> CommandResult:
        """Run a command whose exit code decides something."""
        attempt = partial(self._test, command)
        return clashes.without_a_clash(self.supervisor, self.site.origin, attempt, lambda each: each.passed)

    def check(self) -> tuple[CheckResult | None, list[CommandResult]]:
        if not self.site.brief.check:
            return None, []

        def has_no_new_failure(found: tuple[CheckResult, list[CommandResult]]) -> bool:
            return known_failures.only_new(found[0], self.site.tip_check).passed

        return clashes.without_a_clash(self.supervisor, self.site.origin, self._check, has_no_new_failure)

    def _test(self, command: str) -> CommandResult:
        script = command
        if "\n" in command:
            from ralph_tui.engine.strict_script import (
                strict,  # Its parser would add to every runner's memory.
            )

            script = strict(command)
        if confinement := self.site.confinement():
            confinement.names_refusals = not self.is_held_out
        return self._run(command, script, self.site.brief.check_timeout, confinement)

    def _check(self) -> tuple[CheckResult, list[CommandResult]]:
        brief = self.site.brief
        from ralph_tui.evidence.checks import (
            counting,  # Its readers take 60 ms and 2 MB, and most commands need none.
        )

        self._log(self.between_checks, unless_empty=True)
        results = list(map(self._test, brief.check))
        try:
            judged = counting.judge(results, str(self.site.git.folder), brief.error_pattern)
        except TimeoutError:
            self.note("error_pattern took too long, and was left out. Avoid nested repeats, such as (a+)+.")
            judged = counting.judge(results, str(self.site.git.folder))
            judged = replace(judged, partial=bool(judged.errors))
        failed = [number for number, result in enumerate(results) if not result.passed and results[1:]]
        return replace(judged, commands=check_id(brief), failed_commands=tuple(failed)), results

    def _run(
        self,
        command: str,
        script: str,
        timeout: float | None,
        confinement: Confinement | None,
        is_setup: bool = False,
    ) -> CommandResult:
        # The script travels in the environment, because a command line is public and it may hold a secret.
        options = "-ec" if "\n" in script else "-c"
        shell = [
            shutil.which("bash") or "sh",
            options,
            'exec 2>&1; _c=$RALPH_COMMAND; unset RALPH_COMMAND; eval "$_c"',
        ]
        # Python trusts bytecode whose source has the same size and second, and would test the old code.
        variables = self.site.environment() | {"PYTHONDONTWRITEBYTECODE": "1"}
        variables["RALPH_COMMAND"] = self.site.localised(script)
        self._log(check_log.heading(Secrets(os.environ).mask(command)))
        launch = Launch(
            shell, self.site.git.folder, variables, confinement, self.open_log(), self.site.origin.workdir
        )
        output, clock = Ends(_OUTPUT_READ), self.supervisor.clock
        began, exit_code = clock(), None
        deadline = began + (float("inf") if timeout is None else timeout)
        try:
            with Child(self.supervisor, launch, output.add, output.add) as process:
                process.close_input()
                while (exit_code := process.exit_code) is None and clock() < deadline:
                    process.step(deadline - clock())
                if is_setup and exit_code == 0:
                    process.spare_what_it_started()
        finally:
            printed = str(output)
            unfinished_line = "\n" if printed and not printed.endswith("\n") else ""
            with suppress(OSError):  # A full disk must not hide why the command was ended.
                self._log(unfinished_line + check_log.ending(exit_code, clock() - began))
        return CommandResult(command, exit_code, printed, output.truncated)

    def _log(self, text: str, unless_empty: bool = False) -> None:
        if log := self.open_log():
            with closing(log):
                if not (unless_empty and log.is_empty):
                    log.write(text)


def check_id(brief: Brief) -> str:
    """Return an id that is equal for checks which count the same things.

    It is empty without a check. Journals store it.
    """
    settings = brief.check, brief.error_pattern, brief.known_failures
    return digest(repr(settings).encode(), 8) if brief.check else ""
