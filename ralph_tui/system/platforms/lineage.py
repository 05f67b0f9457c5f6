"""Finding a run's processes where no mark is both inherited by all and visible in all.

A process is the run's if any of these holds:
- Its environment shows the mark.
- It has the run's *badge* open, a file that the run's programs inherit.
- It is on the run's *roll*, the list of those seen so far, with the same start time.
- It is a child of one of the run's processes, or in a session or group that one of them began.
"""

import os
import time
from collections.abc import Callable, Collection
from subprocess import Popen

from ralph_tui.system.platforms import process_table
from ralph_tui.system.platforms.interface import MARK_VARIABLE, Mark, Stray, family
from ralph_tui.system.platforms.process_table import Table
from ralph_tui.system.platforms.roll import LOWEST_BADGE_DESCRIPTOR, Entry, Roll

_INIT = 1
# The system's own services are orphans with a hidden environment too, but their programs lie elsewhere.
_COMMAND_FOLDERS = ("/bin", "/usr/bin")
_USERS_SERVICES = ("ssh", "ssh-agent")


class LineageTracker:
    look_interval: float | None = 1.0

    def join(self, mark: Mark) -> None:
        Roll(mark.folder).begin()
        _enrol(mark, os.getpid())

    def start(self, mark: Mark, spawn: Callable[..., Popen[bytes]]) -> Popen[bytes]:
        (roll := Roll(mark.folder)).begin()
        with roll.open_badge() as descriptors:
            process = spawn(pass_fds=descriptors)
        _enrol(mark, process.pid)
        return process

    def look(self, mark: Mark) -> None:
        # Without the environments, which are the slow part, and can be read later just as well.
        _follow(Roll(mark.folder), process_table.read(), set())

    def members(self, marks: Collection[Mark]) -> set[int]:
        # The rolls first: a process that is newer than the table would be struck off as dead.
        rolls = {str(mark.number): Roll(mark.folder) for mark in marks}
        table = process_table.read()
        shown = {pid: _mark_shown_by(pid, row.born, rolls) for pid, row in table.items() if row.is_mine}
        found: set[int] = set()
        for number, roll in rolls.items():
            found |= _follow(roll, table, {pid for pid, mark in shown.items() if mark == number})
        return found

    def strays(self, marks: Collection[Mark]) -> list[Stray]:
        rolls, table = {mark: Roll(mark.folder) for mark in marks}, process_table.read()
        found = []
        for pid, row in table.items():
            if row.is_mine and row.parent == _INIT:
                mark = next((mark for mark, roll in rolls.items() if roll.was_kept_at(row.born)), None)
                if mark and _is_blank(process_table.environment(pid)) and not _is_service(pid, table):
                    found.append(Stray(pid, process_table.program(pid).name, mark))
        return found


def _enrol(mark: Mark, pid: int) -> None:
    # A process that has exited already may have left a session behind.
    born = row.born if (row := process_table.row(pid)) else time.time()
    roll = Roll(mark.folder)
    roll.keep(roll.entries | {Entry(pid, born)})


def _mark_shown_by(pid: int, born: float, rolls: dict[str, Roll]) -> str | None:
    environment = process_table.environment(pid)
    if MARK_VARIABLE in environment or not _is_blank(environment):
        return environment.get(MARK_VARIABLE)
    badges = {str(roll.badge): number for number, roll in rolls.items() if roll.was_begun_by(born)}
    files = process_table.open_files(pid) if badges else {}
    held = (badges.get(path) for descriptor, path in files.items() if descriptor >= LOWEST_BADGE_DESCRIPTOR)
    return next(filter(None, held), None)


def _is_blank(environment: dict[str, str]) -> bool:
    """Tell whether an environment is hidden or cleared. A cleared one is seldom quite empty."""
    return "PATH" not in environment


def _is_service(pid: int, table: Table) -> bool:
    """Tell whether an orphan is one of the system's services.

    launchd gives each service a session of its own, while a shell's orphan is in that of a dead shell.
    """
    program = process_table.program(pid)
    is_command = str(program.parent) in _COMMAND_FOLDERS and program.name not in _USERS_SERVICES
    return table[pid].session in table and not is_command


def _follow(roll: Roll, table: Table, shown: set[int]) -> set[int]:
    """Return all the processes that the roll and the `shown` ones lead to, and update the roll."""
    if not (roll.entries or shown):
        return set()
    dead_leaders = {entry for entry in roll.entries if _has_left_followers(entry, roll, table)}
    living = {pid for pid, born in roll.entries if pid in table and table[pid].born == born}
    parents, dead = {pid: row.parent for pid, row in table.items()}, {entry.pid for entry in dead_leaders}
    found: set[int] = set()
    fresh = shown | living | _followers(dead, table)
    while fresh:
        found = family(found | fresh, parents)
        fresh = _followers(found, table) - found
    roll.keep(dead_leaders | {Entry(pid, table[pid].born) for pid in found})
    return found


def _followers(leaders: Collection[int], table: Table) -> set[int]:
    """Return the processes in the leaders' sessions and groups, each of which has its leader's id."""
    return {pid for pid, row in table.items() if row.session in leaders or row.group in leaders}


def _has_left_followers(entry: Entry, roll: Roll, table: Table) -> bool:
    """Tell whether a dead leader's session or group is still the run's.

    A leader's id is not reused while a follower lives, so one follower that dates from the run proves it for
    all.
    """
    followers = set() if entry.pid in table else _followers({entry.pid}, table)
    return any(roll.was_kept_at(table[pid].born) for pid in followers)
