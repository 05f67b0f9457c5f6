"""The exact bytes of text files, where git converts line ends.

A checkpoint's tree holds what a commit would, so that diffs and `accept` agree with git. That loses a file's
own line ends. A second, small tree keeps the files that have changed, or that a checkout would not give back.
"""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from ralph_tui.journal.records import TreeId
from ralph_tui.workspace import changes
from ralph_tui.workspace.git import Git, GitError, quoted_path

# As far as git looks for a NUL when it tells text from the rest.
_SNIFFED = 8000


class Verbatim:
    def __init__(self, git: Git, store: Path) -> None:
        self._git, self._index = git, store / "verbatim"
        self._private = git.with_index(self._index)

    def note(self, paths: Collection[bytes]) -> None:
        """Record the exact bytes of these files, which have changed or gone."""
        if any(path.endswith(b".gitattributes") for path in paths):
            self.__dict__.pop("_converts", None)
            self._note_mismatches()
        if not paths or not (self._converts or self._index.exists()):
            return
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        texts = list(filter(self._is_text, paths))
        others = set(paths).difference(texts)
        self._private.raw("update-index", "--force-remove", "-z", "--stdin", paths=others)
        ids = self._git.raw(
            "hash-object", "-w", "--no-filters", "--stdin-paths", paths=map(quoted_path, texts), end=b"\n"
        ).split()
        entries = [b"100644 " + blob + b"\t" + path for blob, path in zip(ids, texts, strict=True)]
        self._private.raw("update-index", "--add", "--replace", "-z", "--index-info", paths=entries)

    def start_afresh(self) -> None:
        self._index.unlink(missing_ok=True)
        self._note_mismatches()

    def _note_mismatches(self) -> None:
        """Note the files that a checkout would give back with other line ends."""
        mismatches = []
        for entry in self._git.fields("ls-files", "--eol", "-z") if self._converts else ():
            facts, _, path = entry.partition(b"\t")
            stored, on_disk = (word[2:] for word in facts.split()[:2])
            is_automatic = self._settings.get("core.autocrlf") == "true" and b"eol=lf" not in facts
            adds_cr = b"eol=crlf" in facts or is_automatic
            given_back = b"crlf" if adds_cr and stored == b"lf" else stored
            if on_disk in (b"lf", b"crlf", b"mixed") and on_disk != given_back:
                mismatches.append(path)
        self.note([path for path in mismatches if not path.endswith(b".gitattributes")])

    def tree(self) -> TreeId | None:
        try:
            return self._private.write_tree() if self._index.exists() else None
        except GitError:
            self._index.unlink()
            return None

    def differences(self, wanted: str | None) -> list[bytes]:
        now = self.tree()
        trees = (tree or self._git.empty_tree() for tree in (now, wanted))
        return [change.raw_path for change in changes.between(self._git, *trees)] if now != wanted else []

    def write(self, tree: str | None, paths: Collection[bytes]) -> None:
        """Write the exact bytes over files that have just been checked out."""
        for entry in self._git.fields("ls-tree", "-r", "-z", tree) if tree and paths else ():
            facts, _, path = entry.partition(b"\t")
            if path in paths and self._is_text(path):
                self._on_disk(path).write_bytes(self._git.raw("cat-file", "blob", facts.split()[2].decode()))
        self.note(paths)

    @cached_property
    def _settings(self) -> dict[str, str]:
        found = self._git.ask("config", "--get-regexp", r"^core\.(autocrlf|attributesfile)$")
        lines = (found or "").split("\n")
        return {key: value.lower() for key, _, value in (line.partition(" ") for line in lines) if key}

    @cached_property
    def _converts(self) -> bool:
        if set(self._settings.items()) - {("core.autocrlf", "false")}:
            return True
        users = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git/attributes"
        shared = self._git.folder / self._git.text("rev-parse", "--git-path", "info/attributes")
        own = self._git.fields("ls-files", "-z", "--cached", "--", ":(glob)**/.gitattributes")
        return bool(own) or any(file.exists() for file in (users, shared, self._on_disk(b".gitattributes")))

    def _is_text(self, path: bytes) -> bool:
        file = self._on_disk(path)
        if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
            return False
        with file.open("rb") as opened:
            return b"\0" not in opened.read(_SNIFFED)

    def _on_disk(self, path: bytes) -> Path:
        return self._git.folder / os.fsdecode(path)
