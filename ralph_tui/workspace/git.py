"""Running git.

Of GitPython only the command layer is used: its object layer fails on newer repositories. The plumbing of
each iteration goes round it: it would add half to each call, and megabytes to each runner.
"""

import os
import subprocess
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import one_line

# No hook or monitor that an agent planted runs on our behalf, and nothing lingers in the background.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "commit.gpgSign=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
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
    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        for name in _LOCATION_VARIABLES:
            os.environ.pop(name, None)
        self.folder = folder
        self._environment = {"LC_ALL": "C", **(environment or {})}

    @classmethod
    def at_top(cls, folder: Path) -> "Git":
        """Should `.git` be deleted, this fails where plain git would find a repository further up."""
        return cls(folder, {"GIT_CEILING_DIRECTORIES": str(folder.parent)})

    def using(self, environment: Mapping[str, str]) -> "Git":
        return Git(self.folder, {**self._environment, **environment})

    def with_index(self, index: Path) -> "Git":
        return self.using({"GIT_INDEX_FILE": str(index)})

    def raw(
        self,
        *arguments: str,
        paths: Iterable[bytes] = (),
        lines: Iterable[bytes] = (),
        fine: tuple[int, ...] = (0,),
    ) -> bytes:
        """The output of a short command. `paths` go to its input, each ended by NUL; or else `lines`."""
        try:
            done = subprocess.run(
                self._command(arguments),
                input=b"".join(path + b"\0" for path in paths) + b"".join(line + b"\n" for line in lines),
                capture_output=True,
                env=os.environ | self._environment,
                start_new_session=True,  # Ctrl+C is for the runner, which lets git finish.
            )
        except FileNotFoundError:
            raise CockpitError("git is not installed. Install it and try again.") from None
        return self._checked(done.returncode in fine, done.stdout, done.stderr.decode(errors="replace"))

    def porcelain(self, *arguments: str, fine: tuple[int, ...] = (0,), timeout: float | None = None) -> str:
        """For a command that may take long: it makes a worktree, merges, or talks to a remote."""
        import git

        status, output, complaint = git.Git().execute(
            self._command(arguments),
            istream=subprocess.DEVNULL,
            env=self._environment,
            kill_after_timeout=timeout,
            with_extended_output=True,
            with_exceptions=False,
            start_new_session=True,
        )
        return self._checked(status in fine, os.fsencode(output), complaint).decode(errors="replace")

    def _command(self, arguments: Iterable[str]) -> list[str]:
        # -C, because GitPython silently uses the current folder when the given one is gone.
        return ["git", "-C", str(self.folder), *(part for s in _SETTINGS for part in ("-c", s)), *arguments]

    def _checked(self, is_fine: bool, output: bytes, complaint: str) -> bytes:
        if not is_fine and not self.folder.is_dir():
            raise GitError(f"{self.folder} is gone. The checkpoints are under refs/ralph/ in the repository.")
        if not is_fine:
            raise GitError(f"git failed in {self.folder}: {one_line(complaint, 300)}")
        return output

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

    def head(self) -> str | None:
        return self.maybe("rev-parse", "-q", "--verify", "HEAD^{commit}")

    def branch(self) -> str | None:
        reference = self.maybe("symbolic-ref", "-q", "HEAD")
        return reference and reference.removeprefix("refs/heads/")

    def position(self) -> tuple[str | None, str | None]:
        """`head` and `branch` in one call."""
        head, _, reference = (
            self.maybe("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--") or ""
        ).partition("\n")
        reference = reference.partition("\n")[0]
        if not head:
            return None, self.branch()
        return head, None if reference == "HEAD" else reference.removeprefix("refs/heads/")

    def is_ancestor(self, commit: str, of: str = "HEAD") -> bool:
        return self.maybe("merge-base", "--is-ancestor", commit, of) is not None

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def as_user(self) -> "Git":
        """Commits get the user's name, or ours if git knows none."""
        return self if self._knows_user else self.using(OUR_IDENTITY)

    @cached_property
    def _knows_user(self) -> bool:
        return bool(self.maybe("config", "user.email") and self.maybe("config", "user.name"))

    def commit_tree(self, tree: str, parents: Iterable[str | None], message: str) -> str:
        options = [part for parent in parents if parent for part in ("-p", parent)]
        return self.using(OUR_IDENTITY).text("commit-tree", tree, *options, "-m", message)

    @cached_property
    def index_file(self) -> Path:
        return self.folder / self.text("rev-parse", "--git-path", "index")
