"""Running the brief's setup in a run's own files. Each time it begins from nothing."""

import os
from contextlib import suppress

from ralph_tui.engine import iterations
from ralph_tui.engine.ending import Abort
from ralph_tui.engine.held import Run
from ralph_tui.engine.shell import SetupError
from ralph_tui.evidence import paths, work
from ralph_tui.journal import events as ev
from ralph_tui.proof import shared_files
from ralph_tui.runner import checking
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import remove
from ralph_tui.workspace import file_names


def before_the_loop(controls: Controls) -> None:
    """Set up, unless there are conflict markers for the agent to resolve first."""
    run, current = controls.run, controls.run.state.current
    conflicts = current.conflicts if current else run.state.checkpoints.conflicted
    if not run.state.lifecycle.needs_setup or conflicts:
        return
    files = run.files.snapshot() if current and run.brief.setup else None
    failure = _run(controls)
    restore, given = run.state.checkpoints.last_restore, run.brief.assignment
    # What a merge has broken is for the agent to mend.
    if failure and not ((restore and restore.is_update) or (given and given.mends_a_merge)):
        raise Abort(f"{failure}. Fix setup in the brief, then resume.")
    if current and files and run.files.snapshot() != files:
        iterations.note_written(run, files)


def after_a_turn(controls: Controls, has_conflicts: bool) -> None:
    """Run a setup that had to wait for the agent. What it writes counts as output of the next check."""
    if controls.run.state.lifecycle.needs_setup and not has_conflicts:
        _run(controls)


def _run(controls: Controls) -> str | None:
    """Run the setup's commands, and return why it failed, if it did."""
    run, failure = controls.run, None
    if not run.brief.setup:
        if run.state.lifecycle.last_setup:
            run.log.record(ev.SetUp())
        return None
    _remove_what_it_made(run)
    before = set(file_names.untracked(run.files.git))
    try:
        for command in run.brief.setup:
            run.log.enter("starting", f"Setup: {command}")
            time_left = run.brief.duration and run.brief.duration - run.log.clock()
            checking.shell(controls, "setup.log").set_up(command, time_left)
    except SetupError as error:
        failure = str(error)
    made = tuple(
        name for name in file_names.untracked(run.files.git) if name not in before and name.isprintable()
    )
    run.log.record(ev.SetUp(made if run.files.are_ours else (), failure))
    return failure


def _remove_what_it_made(run: Run) -> None:
    """Remove what the last setup made. What has since been committed, or holds work or notes, stays."""
    if not ((earlier := run.state.lifecycle.last_setup) and earlier.made):
        return
    kept = list(run.brief.own_files)
    if run.state.current:
        kept += (
            change.path
            for change in work.own_changes(run.files.git, run.files.snapshot(), run.state, run.brief)
        )
    for name in set(earlier.made).intersection(file_names.untracked(run.files.git)):
        if not any(f"{path}/".startswith(f"{name.removesuffix('/')}/") for path in kept):
            remove(run.files.folder / name)
    _touch_manifests(run)


def _touch_manifests(run: Run) -> None:
    """Make the manifests as new as in a fresh checkout.

    A tool such as uv remembers outside the folder that it has built them. It would not write again what that
    build generated, and what has just been removed.
    """
    for path in map(os.fsdecode, run.files.git.fields("ls-files", "-z")):
        if paths.is_manifest(path) or shared_files.is_build_file(path):
            with suppress(OSError):
                os.utime(run.files.folder / path, follow_symlinks=False)
