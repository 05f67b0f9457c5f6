"""Running git. Every call of it goes through here."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import read_if_present
from ralph_tui.system.text import one_line

# No hook or monitor that an agent planted runs on our behalf, and nothing lingers in the background.
_QUIET = ("core.fsmonitor=false", "core.safecrlf=false", "gc.auto=0", "maintenance.auto=false")
# A user's preferences would change what we read, or let a command reach into submodules.
_PLAIN = ("color.ui=false", "color.grep=false", "submodule.recurse=false")
_HOOKS = """
    pre-commit prepare-commit-msg commit-msg post-commit pre-merge-commit post-merge post-checkout pre-rebase
    post-rewrite reference-transaction post-index-change pre-push
"""
# Since git 2.54 a hook can be defined in the config, where core.hooksPath does not stop it.
_NO_HOOKS = (f"core.hooksPath={os.devnull}", *(f"hook.{event}.enabled=false" for event in _HOOKS.split()))
_SETTINGS = (*_QUIET, *_PLAIN, *_NO_HOOKS, "commit.gpgSign=false")
_REMEDIES = {
    r"Permission denied \(|Authentication failed|could not read (Username|Password)|Host key verification": (
        "The remote refused the login. Make `git fetch` work there without a question, and try again."
    ),
    r"Permission to \S+ denied|error: 403": "You may not push there. Push to a fork: set remote.pushDefault.",
    r"Could not resolve host|unable to access|Could not read from remote|Connection (refused|timed)": (
        "See that the remote's address is right and can be reached, and try again."
    ),
    r"failed to sign|Couldn't load public key": "Make signing work, or use --no-hooks.",
    r"\.lock\b": "Let the other git command finish, or delete that lock file.",
    r"Permission denied|insufficient permission|Read-only": "Make that writable, and try again.",
    r"not uptodate|be overwritten": "It has changes, even if `git status` hides them. Move those aside.",
    r"filter": "Make that filter work in a worktree, or use `workspace: in-place`.",
    r"dubious ownership": "Add the repository to git's safe.directory.",
    r"not a git repository": "If you have moved the repository, give this command in its new place.",
    r"bad object|[Nn]ot a (valid|tree) object": "An object is missing from the repository: see `git fsck`.",
    r"": "Fix that, and try again. No checkpoint is affected.",
}
# Set inside git's own hooks and aliases; they would point every command at that repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
OUR_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "ralph-cockpit"), ("EMAIL", "ralph-cockpit@localhost"))
}


class GitError(CockpitError):
    def __init__(self, words: str, is_no: bool = False) -> None:
        super().__init__(words)
        self.is_no = is_no
        """Whether git exited as it does when the answer to a question is no."""


class Git:
    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, str] | None = None,
        settings: tuple[str, ...] = _SETTINGS,
    ) -> None:
        for name in _LOCATION_VARIABLES:
            os.environ.pop(name, None)
        self.folder, self._settings = folder, settings
        self.warnings = ""
        """What the last command printed on stderr."""
        self._environment = {"LC_ALL": "C", **(environment or {})}

    @classmethod
    def at_top(cls, folder: Path) -> Self:
        """Return a git for the top of a work tree.

        If `.git` has been deleted its commands fail, where plain git would find a repository further up.
        """
        return cls(folder, {"GIT_CEILING_DIRECTORIES": str(folder.parent)})

    def using(self, environment: Mapping[str, str]) -> Self:
        return type(self)(self.folder, {**self._environment, **environment}, self._settings)

    def as_configured(self, *settings: str) -> Self:
        """Return a git that uses the user's hooks and signing."""
        return type(self)(self.folder, self._environment, (*_QUIET, *settings))

    def without_locks(self) -> Self:
        """Return a git for looking at the user's checkout: `status` and `diff` leave its index alone."""
        return self.using({"GIT_OPTIONAL_LOCKS": "0"})

    def with_index(self, index: Path) -> Self:
        return self.using({"GIT_INDEX_FILE": str(index)})

    def raw(
        self,
        *arguments: str,
        paths: Iterable[bytes] = (),
        end: bytes = b"\0",
        fine: tuple[int, ...] = (0,),
        timeout: float | None = None,
    ) -> bytes:
        """Run git, and return its output.

        `paths` are its input, each followed by `end`. `fine` are the exit codes to accept.
        """
        settings = [part for setting in self._settings for part in ("-c", setting)]
        command = ["git", "-C", str(self.folder), *settings, *arguments]
        action = next(word for word in arguments if re.fullmatch("[a-z][a-z-]+", word))
        try:
            done = subprocess.run(
                command,
                input=b"".join(path + end for path in paths),
                capture_output=True,
                env=os.environ | self._environment,
                timeout=timeout,
                start_new_session=True,  # Ctrl+C is meant for us, and we let git finish.
            )
        except FileNotFoundError:
            raise CockpitError("git is not installed. Install it and try again.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {action} gave no answer within {timeout:.0f} seconds. Try again.") from None
        status, errors = done.returncode, done.stderr.decode(errors="replace").removesuffix("\n")
        if status not in fine and not self.folder.is_dir():
            raise GitError(f"{self.folder} is gone. If you moved it, give this command in its new place.")
        self.warnings = errors
        if status not in fine:
            remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, errors))
            said = one_line(errors, 300).rstrip(".")
            raise GitError(
                f"git {action} failed in {self.folder}: {said}. {remedy}", is_no=status == 1 or not errors
            )
        return done.stdout

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.raw(*arguments)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Return the answer to a question, or None if it is no. Raises GitError if git fails."""
        try:
            return self.text(*arguments)
        except GitError as error:
            if error.is_no:
                return None
            raise

    def attempt(self, *arguments: str) -> bool:
        """Run a command whose failure does no harm. Returns whether it succeeded."""
        try:
            self.raw(*arguments)
        except GitError:
            return False
        return True

    def fields(self, *arguments: str) -> list[bytes]:
        """Run a command that is given -z, and return the fields of its output."""
        return self.raw(*arguments).split(b"\0")[:-1]

    def status(self, *options: str) -> list[bytes]:
        """Return `XY PATH` for each uncommitted file: X is its state in the index, and Y on disk."""
        each_file = ("--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
        return self.fields("status", "--porcelain", "-z", *each_file, *options)

    def commit_of(self, revision: str) -> CommitId | None:
        found = self.ask("rev-parse", "-q", "--verify", f"{revision}^{{commit}}")
        return CommitId(found) if found else None

    def tree_of(self, revision: str) -> TreeId:
        return TreeId(self.text("rev-parse", f"{revision}^{{tree}}"))

    def write_tree(self) -> TreeId:
        return TreeId(self.text("write-tree"))

    def head(self) -> CommitId | None:
        return self.position()[0]

    def branch(self) -> str | None:
        return self.position()[1]

    def position(self) -> tuple[CommitId | None, str | None]:
        """Return `head` and `branch`. They are read from git's files where possible, which is quicker."""
        with suppress(OSError):
            reference = os.fsdecode(self._head_file.read_bytes()).strip().removeprefix("ref: ")
            if reference.startswith("refs/heads/"):
                commit = os.fsdecode((self.common_folder / reference).read_bytes()).strip()
                if re.fullmatch("[0-9a-f]{40,}", commit):
                    return CommitId(commit), reference.removeprefix("refs/heads/")
        found = self.raw("rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD")
        if not found:  # There is no commit yet.
            return None, self.text("branch", "--show-current") or None
        head, reference = os.fsdecode(found).split()
        return CommitId(head), None if reference == "HEAD" else reference.removeprefix("refs/heads/")

    def is_ancestor(self, commit: str, of: str = "HEAD") -> bool:
        return self._ask_about_commits(["--is-ancestor"], commit, of) is not None

    def merge_base(self, commit: str | None, *others: str | None) -> CommitId | None:
        """Return the newest commit that `commit` shares with any of the others."""
        found = commit and all(others) and self._ask_about_commits([], commit, *map(str, others))
        return CommitId(found) if found else None

    def _ask_about_commits(self, options: list[str], *commits: str) -> str | None:
        """Ask `merge-base`. A pruned commit, or a branch that has none yet, is related to nothing."""
        try:
            return self.ask("merge-base", *options, *commits)
        except GitError:
            if all(map(self.commit_of, commits)):
                raise
            return None

    def empty_tree(self) -> TreeId:
        return TreeId(self.text("hash-object", "-t", "tree", "--stdin"))

    def as_user(self) -> Self:
        """Return a git whose commits get the user's name, or ours if git knows none."""
        return self if self._knows_user else self.using(OUR_IDENTITY)

    @cached_property
    def _knows_user(self) -> bool:
        return self.attempt("var", "GIT_AUTHOR_IDENT") and self.attempt("var", "GIT_COMMITTER_IDENT")

    def commit_tree(
        self,
        tree: TreeId,
        parents: Iterable[CommitId | None],
        message: str,
        as_user: bool = False,
        sign: bool = False,
    ) -> CommitId:
        options = [part for parent in parents if parent for part in ("-p", parent)]
        options += ["-S"] if sign else []
        author = self.as_user() if as_user else self.using(OUR_IDENTITY)
        return CommitId(author.text("commit-tree", tree, *options, "-m", message))

    @cached_property
    def common_folder(self) -> Path:
        """The part of .git that all worktrees share."""
        own = self._head_file.parent
        return (own / os.fsdecode(read_if_present(own / "commondir") or b".").removesuffix("\n")).resolve()

    @cached_property
    def _head_file(self) -> Path:
        return self.folder / self.text("rev-parse", "--git-path", "HEAD")

    @cached_property
    def index_file(self) -> Path:
        return self.folder / self.text("rev-parse", "--git-path", "index")


def quoted_path(path: bytes) -> bytes:
    """Quote a path for a git command that reads one path on each line."""
    return b'"%s"' % path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
