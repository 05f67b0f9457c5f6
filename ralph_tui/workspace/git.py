"""Running git. Only GitPython's command layer is used: its object layer fails on newer repositories."""

import os
import shutil
import tempfile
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
        if shutil.which("git") is None:
            raise CockpitError("git is not installed. Install it and try again.")
        for name in _LOCATION_VARIABLES:
            os.environ.pop(name, None)
        self.folder = folder
        self._environment = dict(environment or {})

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
        fine: tuple[int, ...] = (0,),
        timeout: float | None = None,
    ) -> bytes:
        """git's output. `paths` go to its input, each ended by NUL."""
        import git  # Slow to import, and most commands never get here.

        # -C, because GitPython silently uses the current folder when the given one is gone.
        command = [
            "git",
            "-C",
            str(self.folder),
            *(part for s in _SETTINGS for part in ("-c", s)),
            *arguments,
        ]
        with tempfile.TemporaryFile() as given:
            given.writelines(path + b"\0" for path in paths)
            given.seek(0)
            status, output, complaint = git.Git().execute(
                command,
                istream=given,
                env=self._environment,
                kill_after_timeout=timeout,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                start_new_session=True,  # Ctrl+C is for the runner, which lets git finish.
            )
        if status not in fine and not self.folder.is_dir():
            raise GitError(f"{self.folder} is gone. The checkpoints are under refs/ralph/ in the repository.")
        if status not in fine:
            raise GitError(f"git failed in {self.folder}: {one_line(complaint, 300)}")
        return bytes(output)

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

    def is_ancestor(self, commit: str, of: str = "HEAD") -> bool:
        return self.maybe("merge-base", "--is-ancestor", commit, of) is not None

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def as_user(self) -> "Git":
        """Commits get the user's name, or ours if git knows none."""
        known = self.maybe("config", "user.email") and self.maybe("config", "user.name")
        return self if known else self.using(OUR_IDENTITY)

    def commit_tree(self, tree: str, parents: Iterable[str | None], message: str) -> str:
        options = [part for parent in parents if parent for part in ("-p", parent)]
        return self.using(OUR_IDENTITY).text("commit-tree", tree, *options, "-m", message)

    @cached_property
    def index_file(self) -> Path:
        return self.folder / self.text("rev-parse", "--git-path", "index")
