"""Running git, through GitPython's command layer. Its object layer fails on newer kinds of repository."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import one_line
from ralph_tui.workspace import head_file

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
    pass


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
        """If `.git` has been deleted, this fails, where plain git would find a repository further up."""
        return cls(folder, {"GIT_CEILING_DIRECTORIES": str(folder.parent)})

    def using(self, environment: Mapping[str, str]) -> Self:
        return type(self)(self.folder, {**self._environment, **environment}, self._settings)

    def as_configured(self, *settings: str) -> Self:
        """With the user's hooks and signing."""
        return type(self)(self.folder, self._environment, (*_QUIET, *settings))

    def without_locks(self) -> Self:
        """For looking at the user's checkout: `status` and `diff` then leave its index alone."""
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
        """The output. `paths` are its input, each followed by `end`. `fine` are the exit codes to accept."""
        # -C, because GitPython silently uses the current folder when the given one is gone.
        settings = [part for setting in self._settings for part in ("-c", setting)]
        command = ["git", "-C", str(self.folder), *settings, *arguments]
        try:
            status, output, errors = self._execute(command, b"".join(path + end for path in paths), timeout)
        except (ImportError, FileNotFoundError):
            raise CockpitError("git is not installed. Install it and try again.") from None
        if status not in fine and not self.folder.is_dir():
            raise GitError(f"{self.folder} is gone. If you moved it, give this command in its new place.")
        self.warnings = errors
        if status not in fine:
            action = next(word for word in arguments if re.fullmatch("[a-z][a-z-]+", word))
            remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, errors))
            said = one_line(errors, 300).rstrip(".")
            raise GitError(f"git {action} failed in {self.folder}: {said}. {remedy}")
        return output

    def _execute(self, command: list[str], given: bytes, timeout: float | None) -> tuple[int, bytes, str]:
        import git  # It takes 100 ms, which neither a runner nor the cockpit's first frame should pay.

        with tempfile.TemporaryFile() as stdin:
            stdin.write(given)
            stdin.seek(0)
            return git.Git().execute(
                command,
                istream=stdin,
                env=self._environment,
                kill_after_timeout=timeout,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                start_new_session=True,  # Ctrl+C is meant for us, and we let git finish.
            )

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.raw(*arguments)).removesuffix("\n")

    def maybe(self, *arguments: str) -> str | None:
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def fields(self, *arguments: str) -> list[bytes]:
        """The output of a command given -z."""
        return self.raw(*arguments).split(b"\0")[:-1]

    def status(self, *options: str) -> list[bytes]:
        """For each uncommitted file, `XY PATH`: X is its state in the index, and Y on disk."""
        each_file = ("--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
        return self.fields("status", "--porcelain", "-z", *each_file, *options)

    def commit_of(self, revision: str) -> CommitId | None:
        found = self.maybe("rev-parse", "-q", "--verify", f"{revision}^{{commit}}")
        return CommitId(found) if found else None

    def tree_of(self, revision: str) -> TreeId:
        return TreeId(self.text("rev-parse", f"{revision}^{{tree}}"))

    def write_tree(self) -> TreeId:
        return TreeId(self.text("write-tree"))

    def head(self) -> CommitId | None:
        return self.commit_of("HEAD")

    def branch(self) -> str | None:
        reference = self.maybe("symbolic-ref", "-q", "HEAD")
        return reference and reference.removeprefix("refs/heads/")

    def position(self) -> tuple[CommitId | None, str | None]:
        """`head` and `branch` in one call."""
        if not (found := self.maybe("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")):
            return None, self.branch()
        head, reference, *_ = found.split("\n")
        return CommitId(head), None if reference == "HEAD" else reference.removeprefix("refs/heads/")

    def is_ancestor(self, commit: str, of: str = "HEAD") -> bool:
        return self.maybe("merge-base", "--is-ancestor", commit, of) is not None

    def merge_base(self, commit: str | None, *others: str | None) -> CommitId | None:
        """The newest commit that `commit` shares with any of the others."""
        found = commit and all(others) and self.maybe("merge-base", commit, *map(str, others))
        return CommitId(found) if found else None

    def empty_tree(self) -> TreeId:
        return TreeId(self.text("hash-object", "-t", "tree", "--stdin"))

    def as_user(self) -> Self:
        """Commits get the user's name, or ours if git knows none."""
        return self if self._knows_user else self.using(OUR_IDENTITY)

    @cached_property
    def _knows_user(self) -> bool:
        return bool(self.maybe("var", "GIT_AUTHOR_IDENT") and self.maybe("var", "GIT_COMMITTER_IDENT"))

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
        return (self.folder / self.text("rev-parse", "--git-common-dir")).resolve()

    @cached_property
    def index_file(self) -> Path:
        return self.folder / self.text("rev-parse", "--git-path", "index")


class DirectGit(Git):
    """For the calls of every iteration. GitPython would slow each, and add to each runner's memory."""

    def head(self) -> CommitId | None:
        return found[0] if (found := head_file.read(self.folder)) else super().head()

    def branch(self) -> str | None:
        return found[1] if (found := head_file.read(self.folder)) else super().branch()

    def _execute(self, command: list[str], given: bytes, timeout: float | None) -> tuple[int, bytes, str]:
        variables = os.environ | self._environment
        done = subprocess.run(
            command, input=given, capture_output=True, env=variables, timeout=timeout, start_new_session=True
        )
        return done.returncode, done.stdout, done.stderr.decode(errors="replace")
