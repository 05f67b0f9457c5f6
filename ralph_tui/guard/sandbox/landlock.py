"""The sandbox for a Linux on which bubblewrap cannot run. It needs no program, namespace or root.

Landlock only grants. To keep one entry of a folder out, the others are granted one by one. So what is later
added to that folder is kept out too.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISLNK
from subprocess import Popen
from typing import Any

from ralph_tui.guard.sandbox.kind import DEVICES, Sandbox, UnavailableError
from ralph_tui.guard.sandbox.rules import Access, Rules

# The first versions of Landlock that can do each. They came with Linux 5.19, 6.2, 6.12 and 7.1.
_MOVES, _TRUNCATION, _SIGNALS, _SOCKETS = 2, 3, 6, 9
_CONNECT = 1 << 16  # The right to reach a Unix socket, which the library does not name yet.
_ORDINARY_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")


class Landlock(Sandbox):
    name = "landlock"

    def __init__(self) -> None:
        import py_landlock  # It takes 40 ms, and most machines have bubblewrap.

        try:
            self._version: int = py_landlock.get_abi_version()
        except py_landlock.LandlockError as error:
            raise UnavailableError(f"{str(error).rstrip('.')}.") from None
        if self._version < _MOVES:
            raise UnavailableError("Landlock needs Linux 5.19 or later.")
        fs = py_landlock.AccessFs
        self._read, self._connect = int(fs.READ_FILE), _CONNECT if self._version >= _SOCKETS else 0
        write_file = fs.WRITE_FILE | (fs.TRUNCATE if self._version >= _TRUNCATION else 0)
        make = fs.MAKE_DIR | fs.MAKE_REG | fs.MAKE_SOCK | fs.MAKE_FIFO | fs.MAKE_SYM
        self._write = int(write_file | make | fs.REMOVE_DIR | fs.REMOVE_FILE | fs.REFER)
        self._of_a_file = int(self._read | self._connect | write_file)
        self._never = int(fs.MAKE_CHAR | fs.MAKE_BLOCK)

    def start(self, rules: Rules, command: Sequence[str], **options: Any) -> Popen[bytes]:
        def start_confined() -> Popen[bytes]:
            self._confine_this_thread(self._grants(rules))
            return Popen(command, **options)

        # Landlock holds for one thread and all that it starts. That is quicker than a second program.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(start_confined).result()

    def _grants(self, rules: Rules) -> list[tuple[str, int]]:
        existing = rules.existing()

        def having(*kinds: Access) -> list[str]:
            return [path for path, access in existing.items() if access in kinds]

        hidden, writable = having(Access.HIDDEN), having(Access.WRITE)
        shown = [path for path in having(Access.WRITE, Access.READ) if _is_within(path, hidden)]
        writable += (str(path) for name in DEVICES for path in Path("/dev").glob(name))
        writable += (f"/dev/{name}" for name in _ORDINARY_DEVICES)
        writable += ["/proc"] if os.getuid() else []  # In /proc, root could change the kernel's settings.
        wanted = [
            (self._read, ["/", *shown], hidden),
            (self._write, writable, having(Access.READ, Access.HIDDEN)),
            (self._connect, ["/"], having(Access.SOCKETS)),
        ]
        return [
            (path, rights)
            for rights, tops, kept_out in wanted
            for top in (tops if rights else ())
            for path in _without(top, kept_out)
        ]

    def _confine_this_thread(self, grants: list[tuple[str, int]]) -> None:
        import py_landlock as library
        from py_landlock.prctl import set_no_new_privs

        handled = self._read | self._write | self._connect | self._never
        scope = library.Scope.SIGNAL if self._version >= _SIGNALS else 0
        ruleset = library.create_ruleset(library.RulesetAttr(handled, 0, scope))
        try:
            for path, rights in grants:
                # It may be gone, out of the user's reach, or on a file system that takes no rules.
                with suppress(OSError, library.RulesetError):
                    self._grant(ruleset, path, rights)
            set_no_new_privs()
            library.restrict_self(ruleset, None)
        finally:
            os.close(ruleset)

    def _grant(self, ruleset: Any, path: str, rights: int) -> None:
        import py_landlock as library

        descriptor = os.open(path, getattr(os, "O_PATH") | os.O_NOFOLLOW)  # noqa: B009 (macOS has none)
        try:
            if not S_ISLNK(mode := os.fstat(descriptor).st_mode):
                allowed = rights if S_ISDIR(mode) else rights & self._of_a_file
                library.add_rule(ruleset, library.PathBeneathAttr(allowed, descriptor))
        finally:
            os.close(descriptor)


def _is_within(path: str, folders: Collection[str]) -> bool:
    return any(path.startswith(f"{folder}/") for folder in folders)


def _without(top: str, kept_out: Collection[str]) -> Iterator[str]:
    """Yield the fewest paths that cover `top`, apart from those that are kept out."""
    prefix = f"{top.rstrip('/')}/"
    if not (inner := [path for path in kept_out if path.startswith(prefix)]):
        yield top
        return
    on_the_way = {path.removeprefix(prefix).partition("/")[0] for path in inner}
    with suppress(OSError):
        yield from [prefix + name for name in os.listdir(top) if name not in on_the_way]
    for name in on_the_way:
        if prefix + name not in inner:
            yield from _without(prefix + name, inner)
