"""The emergency stop. It needs no runner, keeper, tmux server or readable journal."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.folder import RunFolder, runs_folder
from ralph_tui.runner import watched_loop
from ralph_tui.system import folders, processes
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import count


class Report(NamedTuple):
    runs: int
    ended: int
    left: int
    troubles: list[str]
    resumable: int = 0
    """Of the runs. A watched loop has to be started again by whatever ran it."""

    def __str__(self) -> str:
        ended = count(self.ended, "process", "processes")
        return f"Halted {count(self.runs, 'run')}: ended {ended}, {self.left} left."


def panic(after_the_kill: Callable[[], object] = bool) -> Report:
    """On this machine."""
    all_folders = [RunFolder(path) for path in runs_folder().glob("*/")]
    loops = {folder: loop for folder in all_folders if (loop := watched_loop.held(folder))}
    marks = processes.marks_of(folder.path for folder in all_folders)

    def find() -> set[int]:
        return processes.marked(marks).union(*map(watched_loop.tree, loops.values()))

    # Frozen first: that stops all harm, and lets each run be told why before its keeper sees it die.
    processes.freeze(find)
    try:
        live = [folder for folder in all_folders if folder in loops or folder.is_held]
        for folder in live:
            with suppress(OSError):
                inbox.post(folder, ev.Asked("halt"))
    finally:
        ended, _ = processes.end(find)
    after_the_kill()
    unreached = [
        f"{f.id} was not reached. {why}"
        for f, loop in loops.items()
        if (why := watched_loop.out_of_reach(loop))
    ]
    with ThreadPoolExecutor(max_workers=4) as pool:
        troubles = list(filter(None, pool.map(_close_books, live)))
    return Report(len(live), ended, len(find()), [*unreached, *troubles], len(live) - len(loops))


def everywhere(on_local: Callable[[Report], object] = bool) -> Report:
    """Here, and on all other machines at once. `on_local` need not wait for those."""
    if not folders.may_have_hosts():
        return panic()
    with ThreadPoolExecutor() as pool:
        asked = []
        here = panic(after_the_kill=lambda: asked.append(pool.submit(_on_hosts)))
        on_local(here)
        reports = [here, *asked[0].result()]
    runs, ended, left, troubles, resumable = zip(*reports, strict=True)
    every_trouble = [trouble for own in troubles for trouble in own]
    return Report(sum(runs), sum(ended), sum(left), every_trouble, sum(resumable))


def _on_hosts() -> list[Report]:
    from ralph_tui.fleet.hosts import machines

    try:
        answers = machines.on_each(lambda link: link.ask("panic", Report, timeout=machines.PATIENCE))
    except CockpitError as error:
        return [Report(0, 0, 0, [f"No other machine was reached. {error}"])]
    return [
        Report(0, 0, 0, [f"{name} did not confirm: {str(answer).removeprefix(f'{name} is out of reach: ')}"])
        if isinstance(answer, CockpitError)
        else answer._replace(troubles=[f"{name}:{trouble}" for trouble in answer.troubles])
        for name, answer in answers.items()
    ]


def _close_books(folder: RunFolder) -> str | None:
    from ralph_tui.fleet import settling  # Imported only after the kill, which must not wait for it.

    try:
        if loop := watched_loop.held(folder):
            watched_loop.end(folder, loop)
        # A run that was just starting has only now got its runner.
        with settling.turn(folder):
            if settling.has_runner(folder):
                processes.end(lambda: processes.of_runs([folder.path]))
            if folder.journal.exists():
                with settling.taking_over(folder):
                    pass
        folder.watched.unlink(missing_ok=True)
    except (CockpitError, OSError) as error:
        return f"{folder.id} is stopped, but could not be checkpointed. {explain(error)}"
    return None
