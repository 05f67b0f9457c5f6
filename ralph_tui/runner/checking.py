"""Running the brief's setup, precondition and check for a run, and ending it if they cannot work."""

import os
from collections.abc import Callable

from ralph_tui.engine.checkout_trace import CheckoutTrace
from ralph_tui.engine.ending import Abort
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import Checked
from ralph_tui.engine.shell import Shell, Site
from ralph_tui.evidence.checks import check_log, excerpts, missing_tools
from ralph_tui.guard import sandbox
from ralph_tui.journal import events as ev
from ralph_tui.runner.controls import Controls
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import last_line, listing, one_line, span
from ralph_tui.workspace import nested

OpenShell = Callable[[str], Shell]
"""Returns a shell, given the name of the log that it is to write."""


def site_of(run: Run) -> Site:
    tip_check = run.brief.assignment.tip_check if run.brief.assignment else None
    return Site(run.files.git, run.state.origin, run.brief, run.state.iteration, tip_check=tip_check)


def note_sandbox(run: Run) -> None:
    """Record the kind of sandbox, if it has changed. Raises CockpitError if none works."""
    kind = sandbox.best().name if run.brief.sandbox else None
    if kind != run.state.lifecycle.sandbox:
        run.log.record(ev.Confined(kind))


def note_empty_submodules(run: Run) -> None:
    folder = run.files.folder
    if empty := [
        path for path in run.files.snapshots.repositories if not nested.is_repository(folder / path)
    ]:
        remedy = "Run `git submodule update --init` in your checkout before a start."
        run.log.note(f"The submodule {listing(empty)} is empty, since you have no copy of it. {remedy}")


def note_readable_final_check(run: Run) -> None:
    """Add a note if the agent can read a final check in one of its files.

    That happens when the brief is in git, or in the checkout of an in-place run.
    """
    if not run.log.whole_brief.has_final_check:
        return
    search = ("grep", "-l", "-z", "-I", "-i", "--untracked", "-E", '^[ -]*"?final[-_]check"?:')
    if files := [os.fsdecode(name) for name in run.files.git.raw(*search, fine=(0, 1)).split(b"\0")[:-1]]:
        remedy = (
            "Keep a brief that has one outside the repository, or give it with --set final_check=COMMAND."
        )
        run.log.note(f"The agent can read a final check in {listing(files)}. {remedy}")


def check(run: Run, open_shell: OpenShell, before: str, trace: CheckoutTrace) -> Checked:
    """Run the brief's check, and save an excerpt for the next prompt.

    `before` is a tree or a checkpoint of the files as they are now.
    """
    if not run.brief.check:
        run.folder.last_check.unlink(missing_ok=True)
        # The tasks' own checks have run just before, and what they wrote is no work either.
        return Checked(None, before if run.brief.task_checks else None)
    run.log.enter("checking")
    judged, results = trace.traced(inside := open_shell(check_log.NAME)).check()
    is_first, has_errors = run.state.progress.phase.start is None, bool(judged and judged.errors)
    for result in results:
        run.log.debug(f"`{result.command}` exited {result.exit_code}.")
        if is_first and (said := missing_tools.in_output(result, has_errors)):
            cause = f"The check `{result.command}` cannot run: {said}"
            raise Abort(f"{cause}. Fix it, or install what it needs with setup in the brief.")
        if result.exit_code is None:
            timeout = span(run.brief.check_timeout or 0)
            run.log.note(f"The check `{result.command}` was ended after check_timeout, {timeout}.")
    if problem := trace.problem(results, is_unreadable=is_first and bool(judged and judged.errors is None)):
        raise Abort(problem)
    excerpt = excerpts.of_check(results, judged.failing if judged else (), str(inside.site.git.folder))
    write_atomically(run.folder.last_check, run.log.secrets.mask(excerpt).encode())
    return Checked(judged, before)


def unmet_precondition(controls: Controls) -> str | None:
    """Run the precondition. Return the first command that fails, with the last line of its output."""
    for command in controls.run.brief.precondition:
        result = shell(controls, "precondition.log").test(command)
        said = last_line(result.output)
        if result.exit_code in CANNOT_RUN:
            raise Abort(f"The precondition `{command}` cannot run: {said}. Fix it, then resume.")
        if not result.passed:
            return f"`{one_line(command, 80)}`" + (f" ({said})" if said else "")
    return None


def shell(controls: Controls, log_name: str) -> Shell:
    run = controls.run
    return Shell(controls, site_of(run), lambda: run.log.open_output(log_name), run.log.note)
