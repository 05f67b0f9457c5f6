"""What the setup of a clean checkout read and made. That decides whether it can serve for another tree."""

import os
import posixpath
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from ralph_tui.evidence import paths
from ralph_tui.proof import shared_files
from ralph_tui.system.files import remove, walk
from ralph_tui.system.polling import wait_until
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git

_SETTINGS = (".toml", ".json", ".yaml", ".yml", ".cfg", ".ini")
_Survey = dict[str, tuple[int, int] | None]
"""The size and time of each file. A folder has None."""


class Prepared:
    """The state of a checkout just after its setup."""

    def __init__(self, git: Git, read: set[bytes], unread: set[bytes] | None = None) -> None:
        """Record the setup's files.

        `read` and `unread` are the tracked files that it did and did not open, and their folders.
        """
        self._git, self._read, self._unread = git, read, unread
        self._made = self._survey()

    def holds_despite(self, differing: Sequence[Change]) -> bool:
        """Tell whether a new checkout with these changes would be set up just the same."""
        if any(change.is_repository or change.path.endswith(".gitattributes") for change in differing):
            return False
        if (unread := self._unread) is None:
            return True
        searched = {posixpath.dirname(path) for path in self._read if paths.is_source(os.fsdecode(path))}

        def would_be_read(change: Change) -> bool:
            """Tell whether the setup would read a file.

            A new one is judged by its folder, its neighbours and its kind.
            """
            if change.raw_path in self._read or change.raw_path in unread:
                return change.raw_path in self._read
            folder = posixpath.dirname(change.raw_path)
            while folder and folder not in self._read and folder not in unread:
                folder = posixpath.dirname(folder)
            if folder in unread:
                return _may_be_asked_for(change.path)  # The setup never listed this folder.
            is_inert = paths.is_source(change.path) or paths.is_prose(change.path)
            return posixpath.dirname(change.raw_path) in searched or not is_inert

        return not any(map(would_be_read, differing))

    def clean_up(self, keep_ignored: bool) -> bool:
        """Remove the untracked files that came after the setup.

        Returns False if a file that the setup made has changed.
        """
        if keep_ignored:
            added = set(self._untracked("--exclude-standard")).difference(self._made)
        else:
            now = self._survey()
            if not self._made.items() <= now.items():
                return False
            added = now.keys() - self._made.keys()
        for path in sorted(added):
            remove(Path(path))
        return True

    def _survey(self) -> _Survey:
        entries = (entry for top in self._untracked() for entry in walk(Path(top)))
        return {path: None if S_ISDIR(s.st_mode) else (s.st_size, s.st_mtime_ns) for path, s in entries}

    def _untracked(self, *options: str) -> list[str]:
        listed = self._git.fields("ls-files", "-z", "--others", "--directory", *options)
        return [f"{self._git.folder}/{os.fsdecode(path).removesuffix('/')}" for path in listed]


class ReadLog:
    """Finds the tracked files that a setup reads, by their access times. Create it just before the setup.

    A file system notes the first read of a new file even when it is mounted `relatime`.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        probe = git.index_file.with_name("probe")
        probe.write_bytes(b"Is a read noted?")
        self._folders = _folders_of(git.fields("ls-files", "-z"))
        # Once a folder has been listed, a later listing is noted only if its access time is old.
        for folder in self._folders:
            with suppress(OSError):
                os.utime(bytes(git.folder) + b"/" + folder, (0, time.time()))
        self._began = probe.stat().st_mtime_ns

        def is_noted() -> bool:
            """Tell whether a read changes the probe's access time.

            Waiting for that also waits for the clock's next tick, after which a read differs from the
            checkout.
            """
            return bool(probe.read_bytes()) and probe.stat().st_atime_ns > self._began

        self._works = wait_until(is_noted, timeout=0.05)

    def finish(self) -> Prepared | None:
        """Return the checkout's state after the setup, with the files that the setup read.

        Returns None if that cannot be told, or if the setup changed a tracked file, which a switch to another
        tree would undo.
        """
        read, unread, top = set[bytes](), set[bytes](), bytes(self._git.folder) + b"/"
        is_written = False
        for folder in self._folders:
            with suppress(OSError):
                (read if os.lstat(top + folder).st_atime_ns else unread).add(folder)
        for path in self._git.fields("ls-files", "-z") if self._works else ():
            try:
                stat = os.lstat(top + path)
            except OSError:
                return None
            (read if stat.st_atime_ns > self._began else unread).add(path)
            is_written |= stat.st_ctime_ns > self._began
        if not self._works or (is_written and self._git.fields("diff", "--name-only", "-z")):
            return None
        return Prepared(self._git, read, unread)


def _folders_of(files: Sequence[bytes]) -> set[bytes]:
    folders = {b""}
    for folder in map(posixpath.dirname, files):
        while folder not in folders:
            folders.add(folder)
            folder = posixpath.dirname(folder)
    return folders


def _may_be_asked_for(path: str) -> bool:
    """Tell whether a tool may look for a file by its name, as it does for manifests and settings."""
    is_setting = posixpath.basename(path).startswith(".") or path.endswith(_SETTINGS)
    return is_setting or paths.lists_packages(path) or shared_files.is_build_file(path)
