"""Running the brief's own shell commands: setup and check."""

import shutil
import time
from pathlib import Path

from ralph_tui.brief.model import Brief
from ralph_tui.evidence.reading import CommandResult
from ralph_tui.journal.records import WORKING, CheckResult
from ralph_tui.runner import child
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.output import Ends
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import last_line, one_line, plain, span

OUTPUT_READ = 4_000_000
_OUTPUT_QUOTED = 6000
CANNOT_RUN = (126, 127)


def set_up(controls: Controls) -> None:
    run = controls.run
    for command in run.brief.setup:
        run.enter("starting", f"Setup: {command}")
        left = None if run.brief.duration is None else run.brief.duration - run.clock()
        result = _shell(controls, command, "setup.log", left, lasting=True)
        if not result.passed:
            how = "used the whole duration" if result.exit_code is None else f"exited {result.exit_code}"
            cause = f"The setup `{command}` {how}: {last_line(result.output) or 'no output'}"
            raise Abort(Ending("failed", f"{cause}. Mend setup in the brief, then resume."))


def check(controls: Controls) -> CheckResult | None:
    run = controls.run
    if not run.brief.check:
        run.folder.last_check.unlink(missing_ok=True)
        return None
    run.enter("checking")
    timeout = run.brief.check_timeout
    results = [_shell(controls, command, "check.log", timeout) for command in run.brief.check]
    for result in results:
        if result.exit_code in CANNOT_RUN and run.state.phase.start is None:
            cause = f"The check `{result.command}` cannot run: {last_line(result.output)}"
            raise Abort(
                Ending("failed", f"{cause}. Mend it, or install what it needs with setup in the brief.")
            )
        if result.exit_code is None:
            run.note(f"The check `{result.command}` was ended after check_timeout, {span(timeout or 0)}.")
    write_atomically(run.folder.last_check, run.secrets.mask("\n\n".join(map(_quote, results))).encode())
    return judge(results, run.workdir, run.brief)


def judge(results: list[CommandResult], folder: Path, brief: Brief) -> CheckResult:
    from ralph_tui.evidence import checks  # Its readers take 60 ms and 2 MB, and most commands need none.

    return checks.judge(results, str(folder), brief.error_pattern)


def unmet_precondition(controls: Controls) -> str | None:
    """The first that does not hold, with its last words."""
    run = controls.run
    for command in run.brief.precondition:
        result = _shell(controls, command, "precondition.log", run.brief.check_timeout)
        said = last_line(result.output)
        if result.exit_code in CANNOT_RUN:
            raise Abort(
                Ending("failed", f"The precondition `{command}` cannot run: {said}. Mend it, then resume.")
            )
        if not result.passed:
            return f"`{one_line(command, 80)}`" + (f" ({said})" if said else "")
    return None


def shell_for(command: str, is_setup: bool = False) -> tuple[list[str], dict[str, str]]:
    """The command travels in the environment, because a command line is public and it may hold a secret."""
    # As in CI, a block of several lines fails at the first line that does.
    options = "-ec" if "\n" in command else "-c"
    if "\n" in command and not is_setup:
        from ralph_tui.runner.strict_script import strict  # Its parser would add to every runner's memory.

        command = strict(command)
    shell = [shutil.which("bash") or "sh", options, 'exec 2>&1; eval "$RALPH_COMMAND"']
    # Python trusts bytecode whose source has the same size and second, and would test the old code.
    return shell, {"RALPH_COMMAND": command, "PYTHONDONTWRITEBYTECODE": "1"}


def _shell(
    controls: Controls, command: str, log: str, timeout: float | None, lasting: bool = False
) -> CommandResult:
    """With `lasting`, what the command leaves running stays until the run ends."""
    run = controls.run
    shell, variables = shell_for(command, is_setup=lasting)
    # The check runs what the agent wrote. The setup is the user's own, and runs before the agent.
    shell, variables = shell if lasting else run.confined(shell), child.environment(run) | variables
    # A precondition runs while the run waits, when its working time stands still.
    clock = run.clock if run.state.state in WORKING else time.monotonic
    output, began = Ends(OUTPUT_READ), clock()
    path = run.folder.output(run.state.iteration, log)
    with child.Child(controls, shell, variables, path, output.add, output.add) as process:
        process.close_input()
        while process.exit_code is None and (timeout is None or clock() - began < timeout):
            process.step(None if timeout is None else began + timeout - clock())
        exit_code = process.exit_code
        if lasting and exit_code == 0:
            process.spare_what_it_started()
    run.debug(f"`{command}` exited {exit_code} after {clock() - began:.1f}s.")
    return CommandResult(command, exit_code, str(output), output.truncated)


def _quote(result: CommandResult) -> str:
    ending = "did not finish in time" if result.exit_code is None else f"exit {result.exit_code}"
    output = result.output.strip()
    shown = output if len(output) <= _OUTPUT_QUOTED else "[…]\n" + output[-_OUTPUT_QUOTED:].partition("\n")[2]
    return f"$ {result.command}\n{plain(shown)}\n({ending})"
