"""The emergency stop. It needs no runner, keeper, tmux server or readable journal."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ralph_tui.engine import watched_loop
from ralph_tui.fleet.requests import Request
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.folder import RunFolder, runs_folder
from ralph_tui.system import platforms, processes
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.platforms.interface import Mark, Stray
from ralph_tui.system.text import count


class PanicReport(NamedTuple):
    runs: int
    ended: int
    left: int
    troubles: list[str]
    resumable: int = 0
    """How many of the runs `resume` can continue. A watched loop must be restarted by whatever ran it."""

    def __str__(self) -> str:
        ended = count(self.ended, "process", "processes")
        return f"Halted {count(self.runs, 'run')}: ended {ended}, {self.left} left."


class Panic(Request[PanicReport]):
    is_repeatable = True
    timeout = 10

    def perform(self) -> PanicReport:
        return panic()


def panic(after_the_kill: Callable[[], object] = bool) -> PanicReport:
    all_folders = [RunFolder(path) for path in runs_folder().glob("*/")]
    loops = {folder: loop for folder in all_folders if (loop := watched_loop.registered(folder))}
    marks = [Mark.of(folder.path) for folder in all_folders]

    def find() -> set[int]:
        return processes.marked(marks).union(*map(watched_loop.processes_of, loops.values()))

    # Freeze first: that stops all harm, and lets each run be told why before its keeper sees it die.
    processes.freeze(find)
    try:
        live = [folder for folder in all_folders if folder in loops or folder.is_held]
        for folder in live:
            with suppress(OSError):
                inbox.post(folder, ev.Asked("halt"))
    finally:
        # A watched agent stays frozen for the moment. It is then asked to exit, for its terminal's sake.
        agents = {
            loop.process[0] for loop in loops.values() if loop.process and watched_loop.is_an_agent(loop)
        }
        killed = processes.end(lambda: find() - agents) | (find() & agents)
    # Look now: the checkpoints take long enough for the ids of dead processes to be given out again.
    dying = set(filter(platforms.current.is_alive, killed))
    after_the_kill()
    with ThreadPoolExecutor(max_workers=4) as pool:
        going_on = zip(loops, pool.map(watched_loop.end, loops, loops.values()), strict=True)
        unreached = [f"{folder.id} was not reached. {why}" for folder, why in going_on if why]
        troubles = list(filter(None, pool.map(_checkpoint_and_end, live)))
    # A process that could not be killed may have lost the parent by which it was found.
    survivors = set(filter(platforms.current.is_alive, dying))
    strays = platforms.current.tracker.strays(marks)
    left = find() | survivors | processes.with_descendants([stray.pid for stray in strays])
    troubles = [*unreached, *troubles, *map(_words_for, strays)]
    return PanicReport(len(live), len(killed - survivors), len(left), troubles, len(live) - len(loops))


def _words_for(stray: Stray) -> str:
    cause = f"Process {stray.pid} ({stray.name}) began during {stray.mark.folder.name}"
    return f"{cause}, but the system hides whose it is. If it is not yours, end it: kill {stray.pid}"


def _checkpoint_and_end(folder: RunFolder) -> str | None:
    try:
        from ralph_tui.engine import takeover

        # A run that was just starting has only now got its runner.
        with folder.locked():
            if folder.has_runner:
                processes.end(lambda: processes.of_runs([folder.path]))
            if folder.journal.exists():
                with takeover.taking_over(folder):
                    pass
        folder.watched.unlink(missing_ok=True)
    except (CockpitError, OSError, ImportError) as error:
        return f"{folder.id} is stopped, but could not be checkpointed. {explain(error)}"
    return None
