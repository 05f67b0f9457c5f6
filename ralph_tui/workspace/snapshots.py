"""Saving a work tree through a private index, which leaves git's own index, stash and branches alone."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ralph_tui.journal.records import TreeId
from ralph_tui.system.digest import digest
from ralph_tui.system.files import fingerprint, write_atomically
from ralph_tui.workspace import file_names, nested, patches
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.verbatim import Verbatim

LARGEST_FILE = 100_000_000


class Snapshots:
    """Takes snapshots of a work tree. Only one process at a time may use a given `store`."""

    def __init__(
        self, git: Git, store: Path, always: Collection[bytes] = (), largest: float = LARGEST_FILE
    ) -> None:
        self.git = git
        self.store = store
        self.always = always
        """The files that are saved even if git ignores them."""
        self.verbatim = Verbatim(git, store)
        self.too_large: set[bytes] = set()
        """The changed files that the last snapshot left out."""
        self._unsaved: dict[bytes, str] = {}
        self.checkout: Path | None = None
        """The user's checkout. A link into it, as to its node_modules, is not saved."""
        self._largest = largest
        self._index = store / "index"
        self._private = git.with_index(self._index)
        self._ignored_file = store / "ignored"
        self._own_index_seen: object = None
        """The fingerprint of git's own index when it was last read."""

    def tree(self, also: Collection[bytes] = ()) -> TreeId:
        """Take a snapshot: a tree with every file that is tracked or not ignored, and with `also`."""
        try:
            return self._write_tree(also)
        except GitError:
            # The index may be torn, or name objects that a `git gc` has pruned.
            self._index.unlink(missing_ok=True)
            return self._write_tree(also)

    def take_in(self, merged: Collection[bytes]) -> None:
        """Begin again from git's index, which alone knows the ignored files and submodules that came in."""
        allowed = {*merged, *self.git.fields("ls-tree", "-r", "-z", "--name-only", self.tree())}
        self._index.unlink(missing_ok=True)
        self._seed_index()
        # The agent may have added a secret that was ignored at the start.
        self.forget(filter(self.is_protected, set(self._private.fields("ls-files", "-z")) - allowed))

    def note_own_commit(self) -> None:
        """Note that we have just committed.

        The commit holds only what a snapshot has, so the next snapshot need not read git's index for it.
        """
        self._own_index_seen = fingerprint(self.git.index_file)

    @property
    def left_out(self) -> dict[bytes, str]:
        """The paths that the last snapshot could not hold, each with the reason."""
        return dict.fromkeys(self.too_large, f"it is over {LARGEST_FILE // 10**6} MB") | self._unsaved

    def nested_trees(self) -> dict[str, TreeId]:
        """Return the files of each nested repository, as a tree in that repository."""
        trees = {}
        for path in self.repositories:
            if nested.is_repository(self.git.folder / path):
                store = self.store / f"nested-{digest(os.fsencode(path), 12)}"
                self.store.mkdir(exist_ok=True)
                inner = Snapshots(self.git.at_top(self.git.folder / path), store)
                with suppress(GitError):
                    trees[path] = inner.tree()
                    trees |= {f"{path}/{deeper}": tree for deeper, tree in inner.nested_trees().items()}
        return trees

    def staged_tree(self) -> TreeId | None:
        """Return the tree of git's own index, or None during a merge conflict."""
        copy = self._fresh("staged")
        with suppress(FileNotFoundError):
            shutil.copy2(self.git.index_file, copy)
        with suppress(GitError):
            return self.git.with_index(copy).write_tree()
        return None

    def protect_ignored(self) -> None:
        """Keep what is now ignored, or a nested repository, out of snapshots, whatever .gitignore becomes."""
        status = self.git.without_locks().status("--ignored=matching")
        self.protect(e[3:].rstrip(b"/") for e in status if e.startswith(b"!!") or e.endswith(b"/"))

    def protect(self, paths: Iterable[bytes]) -> None:
        self._protected.update(paths)
        self.__dict__.pop("repositories", None)
        self.store.mkdir(exist_ok=True)
        write_atomically(self._ignored_file, b"\0".join(sorted(self._protected)))

    def newly_ignored(self, start: str, matters: Callable[[str], bool]) -> list[bytes]:
        """Return the files that are ignored by a line which their .gitignore did not have in `start`."""
        ignored = self.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        asked = [b"./" + p for p in ignored if not self.is_protected(p) and matters(os.fsdecode(p))]
        answer = self.git.raw("check-ignore", "-v", "-z", "--stdin", paths=asked, fine=(0, 1)).split(b"\0")
        sources = {file for file in answer[:-1:4] if file.endswith(b".gitignore") and file[:1] != b"/"}
        at_first = patches.contents(self.git, start, list(sources)) if sources else {}
        lines = {source: os.fsdecode(at_first.get(source, b"")).split() for source in sources}
        rules = zip(answer[:-1:4], answer[2::4], answer[3::4], strict=True)
        return [
            path[2:] for file, rule, path in rules if file in lines and os.fsdecode(rule) not in lines[file]
        ]

    @cached_property
    def repositories(self) -> list[str]:
        """The submodules, and the nested repositories that were there at the start."""
        protected = [path for path in map(os.fsdecode, self._protected) if path]
        found = [path for path in protected if (self.git.folder / path / ".git").is_dir()]
        return [*nested.submodules(self.git), *found]

    @property
    def protected(self) -> list[Path]:
        """What was ignored, or a nested repository, when the run began."""
        return [Path(os.fsdecode(path)) for path in sorted(self._protected) if path]

    def is_protected(self, path: bytes) -> bool:
        while path and path not in self._protected:
            path = path.rpartition(b"/")[0]
        return bool(path)

    def forget(self, paths: Iterable[bytes]) -> None:
        self._private.raw("update-index", "--force-remove", "-z", "--stdin", paths=paths)

    def check_out(self, tree: str, paths: Collection[bytes]) -> None:
        """Write these files of a tree into the work tree."""
        if paths:
            source = self.git.with_index(self._fresh("restoring"))
            source.raw("read-tree", tree)
            source.raw("checkout-index", "--force", "-z", "--stdin", paths=paths)

    def remember(self, paths: Collection[bytes]) -> None:
        """Have later snapshots hold these files, even if git ignores them."""
        if paths and self._index.exists():
            self._private.raw("update-index", "--add", "--replace", "-z", "--stdin", paths=paths)

    def on_disk(self, path: bytes) -> Path:
        return self.git.folder / os.fsdecode(path)

    @cached_property
    def _protected(self) -> set[bytes]:
        return set(self._ignored_file.read_bytes().split(b"\0")) if self._ignored_file.exists() else set()

    def _write_tree(self, also: Collection[bytes]) -> TreeId:
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        if not self._index.exists():
            self._seed_index()
        forced, status = self._follow_own_index(), self._private.status()
        closed = re.findall(r"could not open directory '(.*)': Permission denied", self._private.warnings)
        self._unsaved = {os.fsencode(folder): "it cannot be read" for folder in closed}
        self._unsaved |= dict.fromkeys(self._stray_submodules(), "it is a submodule that is not checked out")
        gone = [e[3:] for e in status if e[1:2] == b"D" or (e[1:2] in b"MT" and self._is_special(e[3:]))]
        new = [*(e[3:] for e in status if e[1:2] == b"?"), *forced]
        changed = [e[3:] for e in status if e[1:2] not in b" D?"]
        changed += [path for path in new if not self.is_protected(path)]
        changed = [path for path in changed if path not in gone and not self._links_to_checkout(path)]
        if gone:
            self.forget(gone)
        folders = [path for path in changed if path.endswith(b"/")]
        changed += [file for path in folders for file in self._files_of_repository(path)]
        self.too_large = {path for path in changed if path not in also and self._size(path) > self._largest}
        changed = [path for path in changed if path not in self.too_large]
        if files := [path for path in (*changed, *also, *self._always_present()) if self._can_save(path)]:
            self._private.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=files)
        self.verbatim.note([*gone, *files])
        return self._private.write_tree()

    def _follow_own_index(self) -> list[bytes]:
        """Follow `git add -f` and `git rm --cached` of ignored files. Returns the files to add."""
        before, self._own_index_seen = self._own_index_seen, fingerprint(self.git.index_file)
        if before == self._own_index_seen:
            return []
        self.__dict__.pop("repositories", None)
        tracked = set(file_names.tracked_though_ignored(self.git))
        if before and (dropped := set(file_names.tracked_though_ignored(self._private)) - tracked):
            self.forget(map(os.fsencode, dropped))
        return [os.fsencode(path) for path in tracked if (self.git.folder / path).is_file()]

    def _stray_submodules(self) -> list[bytes]:
        """Return the submodules that have files but no repository. git does not look into those."""
        empty = (path for path in self.repositories if not nested.is_repository(self.git.folder / path))
        return [os.fsencode(path) for path in empty if any((self.git.folder / path).glob("*"))]

    def _is_special(self, path: bytes) -> bool:
        """Tell whether a path is a named pipe, a socket or a device, which git cannot hold."""
        with suppress(OSError):
            kind = stat.S_IFMT(self.on_disk(path).lstat().st_mode)
            return kind not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR)
        return False

    def _links_to_checkout(self, path: bytes) -> bool:
        if self.checkout is None or not (
            os.path.lexists(file := self.on_disk(path)) and Path(file).is_symlink()
        ):
            return False
        target = Path(os.path.normpath(file.parent / file.readlink()))
        return target.is_relative_to(self.checkout) and not target.is_relative_to(self.git.folder)

    def _size(self, path: bytes) -> int:
        try:
            return self.on_disk(path).lstat().st_size
        except OSError:
            return 0

    def _files_of_repository(self, folder: bytes) -> list[bytes]:
        """Return the files to save from a new nested repository, as scaffolding tools make with `git init`.

        git looks into such a folder once the index has a file in it.
        """
        if os.fsdecode(folder[:-1]) in self.repositories:
            return [folder[:-1]]  # A new submodule.
        if not (self.on_disk(folder) / ".git").is_dir():
            self._unsaved[folder] = "it is a git worktree of its own"
            return []
        excludes = self.git.folder / ".gitignore"
        outer_rules = [f"--exclude-from={excludes}"] if excludes.is_file() else []
        inner = self.git.at_top(self.on_disk(folder))
        listed = inner.fields("ls-files", "-z", "-co", "--exclude-standard", *outer_rules)
        return [folder + path for path in listed if not self.on_disk(folder + path).is_dir()]

    def _always_present(self) -> list[bytes]:
        files = {path: self.on_disk(path) for path in self.always}
        # git refuses a path that leads through a symbolic link.
        return [path for path, file in files.items() if file.is_file() and file.resolve() == file]

    def _can_save(self, path: bytes) -> bool:
        file = self.on_disk(path)
        is_readable = os.access(file, os.R_OK) or not os.path.lexists(file) or Path(file).is_symlink()
        if not is_readable:
            self._unsaved[path] = "it cannot be read"
        return is_readable and not path.endswith(b"/")

    def _seed_index(self) -> None:
        """Start from git's index: it knows the tracked files that match an ignore rule, and saves hashing."""
        self.store.mkdir(exist_ok=True)
        self.verbatim.start_afresh()
        if not self.git.index_file.exists():
            return
        # With its mtime, by which git notices edits made in the same second as the index.
        shutil.copy2(self.git.index_file, self._index)
        self._own_index_seen = fingerprint(self.git.index_file)
        self._private.raw("update-index", "--no-split-index")
        hidden = [entry[2:] for entry in self._private.fields("ls-files", "-v", "-z") if entry[:1] in b"hsS"]
        if present := [path for path in hidden if self.on_disk(path).exists()]:
            for option in ("--no-assume-unchanged", "--no-skip-worktree"):
                self._private.raw("update-index", option, "-z", "--stdin", paths=present)

    def _fresh(self, name: str) -> Path:
        self.store.mkdir(exist_ok=True)
        for leftover in (name, f"{name}.lock"):
            (self.store / leftover).unlink(missing_ok=True)
        return self.store / name
