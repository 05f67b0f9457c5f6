"""Whether a commit, a stash or a process is the run's own, so that changing it harms nobody else.

Few calls have to ask, and only those pay for the imports.
"""

import os
import re
from pathlib import Path

from ralph_tui.guard import dangers, options
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.programs import Program
from ralph_tui.guard.shell.words import Unknown

_SIGNAL = r"-\d+|-(?:SIG)?[A-Z]{3,}\d?|--signal=\w+"
_KEEPING_HEAD = ("add", "commit", "rm", "mv", "restore", "apply", "stash")
# With one of these, `git commit` can succeed without adding a commit.
_NO_NEW_COMMIT = "--amend --dry-run --short --porcelain --long --null -z --help -h".split()


class Ownership:
    """Tells what is the run's own, for one line of shell.

    It sees the state before the line runs, so `note` must tell it of the line's earlier git commands.
    """

    def __init__(self, policy: Policy, line: str) -> None:
        self._run, self._line = policy.run, line
        self._actions: set[str] = set()
        self._chain: object = None
        self._new_heads: set[tuple[object, str]] = set()
        """Each chain of `&&` that has made a commit, with the folder in which that is still HEAD."""

    def enter(self, chain: object) -> None:
        self._chain = chain

    def note(self, git: Program) -> None:
        self._actions.add(git.arguments[0])
        if git.arguments[0] not in _KEEPING_HEAD:
            self._new_heads.clear()

    def note_success(self, git: Program, folder: str | None) -> None:
        """Remember the commit that this command makes: the rest of its chain runs only if it succeeded."""
        commits = git.arguments[:1] == ["commit"] and not options.has(git.arguments, *_NO_NEW_COMMIT)
        if commits and (where := _repository_of(git, folder)):
            self._new_heads.add((self._chain, where))

    def git_dangers_excused(self, git: Program, folder: str | None) -> set[str]:
        where = _repository_of(git, folder)
        if where is None:
            return set()
        if git.arguments[:1] == ["commit"] and (self._chain, where) in self._new_heads:
            return {dangers.REWRITING}
        if git.arguments[:1] == ["commit"] and self._actions.issubset(_KEEPING_HEAD):
            return {dangers.REWRITING} if self._covers_head(where) else set()
        if git.arguments[:1] == ["stash"] and self._covers_stash(git.arguments[1:], where):
            return {dangers.STASHING}
        return set()

    def covers_processes(self, program: Program) -> bool:
        """Tell whether `pkill` or `killall` would reach only the run's processes, agent and runner aside."""
        if program.written not in ("pkill", "killall") or not self._run.folder:
            return False
        matched = _matched_by(program)
        if matched is None:
            return False
        if not matched:
            # Nothing matches yet, which is expected if the same line first starts a server in the background.
            return bool(re.search(r"(?<![&>|])&(?![&>])", self._line.rpartition(program.written)[0]))
        from ralph_tui.system import platforms, processes

        own = processes.of_runs([Path(self._run.folder)])
        parents, pid = platforms.current.parents(), os.getpid()
        while pid := parents.pop(pid, 0):
            own.discard(pid)
        return matched <= own

    def _covers_head(self, folder: str) -> bool:
        """Tell whether HEAD was made since the run's base, and is on no other branch, tag or remote."""
        base, git = self._run.base, ["git", "-C", folder]
        if base is None or (base and not _output([*git, "rev-list", "-1", f"{base}..HEAD"])):
            return False
        refs = ("refs/heads", "refs/remotes", "refs/tags")
        return _output([*git, "for-each-ref", "--contains=HEAD", "--format=%(HEAD)", *refs]) == "*\n"

    def _covers_stash(self, arguments: list[str], folder: str) -> bool:
        """Tell whether the stash holds only this run's entries, and the line pops whatever it pushes."""
        git, began = ["git", "-C", folder], self._run.began
        listed = _output([*git, "stash", "list", "--format=%ct %gs"])
        branch = _output([*git, "branch", "--show-current"])
        if listed is None or not branch or began is None:
            return False
        stashes = [line.split(" ", 1) for line in listed.splitlines()]
        leads = tuple(f"{lead} {branch.strip()}:" for lead in ("WIP on", "On"))
        if not all(int(time) > began and subject.startswith(leads) for time, subject in stashes):
            return False
        action = next(iter(options.operands(arguments, ("-m",))), "push")
        if action == "pop":
            return bool(stashes) or "stash" in self._actions
        return action == "push" and bool(re.search(r"(?s)\bstash\b.*\bstash pop\b", self._line))


def _repository_of(git: Program, folder: str | None) -> str | None:
    is_elsewhere = any(options.values(git.git_options, ("--git-dir", "--work-tree")))
    return None if is_elsewhere else git.folder_of_git(folder)


def _matched_by(program: Program) -> set[int] | None:
    words = [word for word in program.arguments if not re.fullmatch(_SIGNAL, word)]
    *switches, pattern = words or ["-"]
    if pattern.startswith("-") or any(isinstance(word, Unknown) for word in words):
        return None
    if not all(program.name == "pkill" and re.fullmatch("-[fxi]+", word) for word in switches):
        return None
    listed = _output(["pgrep", *(switches if program.name == "pkill" else ["-x"]), pattern], fine=(0, 1))
    return None if listed is None else set(map(int, listed.split())) - {os.getpid()}


def _output(command: list[str], fine: tuple[int, ...] = (0,)) -> str | None:
    import subprocess

    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError:
        return None
    return done.stdout if done.returncode in fine else None
