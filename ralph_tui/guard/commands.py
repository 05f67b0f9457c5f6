"""Whether a line of shell may run: every command in it must be allowed."""

import glob
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from ralph_tui.agents.hooks import Refusal, uncheckable
from ralph_tui.guard import effects, options, programs, wrappers, writes
from ralph_tui.guard.effects import Effect
from ralph_tui.guard.policy import EVERYTHING, Policy
from ralph_tui.guard.programs import GIT_READERS, Program
from ralph_tui.guard.shell import script
from ralph_tui.guard.shell.script import Folders
from ralph_tui.guard.shell.words import Pattern, Unknown

# These change what a later command means.
_REDEFINING = re.compile(r"GIT_(?:CONFIG\w*|DIR|WORK_TREE)|CDPATH|BASH_ENV|BASH_ALIASES|BASH_CMDS|PS4")
# With these, an allowed command would run or load something else.
_STEERING = re.compile(
    r"PATH|HOME|IFS|ENV|SHELL\w*|BASH\w*|LD_\w+|DYLD_\w+|GIT_(?!AUTHOR|COMMITTER)\w+|\w*PAGER|EDITOR|VISUAL|LESS\w*"
    r"|NODE_OPTIONS|PYTHONSTARTUP|RIPGREP_CONFIG_PATH|XDG_CONFIG_HOME|GCONV_PATH|PROMPT_COMMAND|RANDOM|OPTIND"
)
_OPAQUE = ("alias", "enable", "hash", "coproc", "let", "mapfile", "readarray", "fc", "shopt")
_DEEPEST = 8


class CommandGuard:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._strict = policy.read_only or not (policy.commands is None or EVERYTHING in policy.commands)

    def require_allowed(self, line: str, folder: str) -> None:
        if line.strip() not in self._policy.checks or folder != self._policy.workdir:
            self._script(line, frozenset([folder]), depth=0)

    def _script(self, text: str, folders: Folders, depth: int) -> None:
        for command in script.commands_in(text, folders, self._strict):
            self._variables(command.variables)
            for folder in command.folders:
                for target in _expanded(command.writes, folder):
                    writes.require_writable(self._policy, writes.resolve(target, folder))
                self._command(command.words, command.given, folder, depth, vouched=False)

    def _command(
        self, words: list[str], given: str | None, folder: str | None, depth: int, vouched: bool
    ) -> None:
        if not words:
            return
        program = programs.named_by([words[0], *_expanded(words[1:], folder)])
        if depth > _DEEPEST or program.name in _OPAQUE:
            raise uncheckable(f"`{program.name}` here")
        wrapping = wrappers.unwrap(program.name, program.arguments, given)
        if wrapping is None or wrapping.needs_entry or program.written != program.name:
            self._program(program, folder, vouched)
        if program.name in ("read", "export", "declare"):
            self._variables([word.partition("=")[0] for word in program.arguments])
        if wrapping:
            self._variables(wrapping.variables)
            for inner in wrapping.commands:
                self._command(inner, given, folder, depth + 1, vouched or wrapping.vouches)
            if wrapping.script is not None:
                self._script(wrapping.script, frozenset([folder]), depth + 1)

    def _variables(self, names: Sequence[str]) -> None:
        for name in names:
            if _REDEFINING.fullmatch(name) or (self._strict and _STEERING.fullmatch(name)):
                raise Refusal(f"setting {name} would change what other commands do.")

    def _program(self, program: Program, folder: str | None, vouched: bool) -> None:
        if self._follows_upstream(program):
            self._require_own_repository(program, folder)
            return
        entries = [entry for entry in self._entries if program.words[: len(entry.words)] == entry.words]
        shown = f"`{' '.join(program.words)[:120]}`"
        found = program.dangers | self._deletions_outside(program, folder)
        if found and not any(found <= e.dangers | self._deletions_outside(e, folder) for e in entries):
            entry = shlex.join(program.words) if found - program.dangers else program.entry()
            why = ", ".join(sorted(found))
            raise self._unlisted(f"{shown} is dangerous ({why}), and has no entry of its own.", entry)
        if self._strict and not vouched:
            self._require_listed(program, entries, shown)
        for effect in effects.of(program.name, program.arguments):
            self._require_in_scope(effect, folder)
        if program.name == "git" and program.arguments[:1] and program.arguments[0] not in GIT_READERS:
            self._require_own_repository(program, folder)

    def _follows_upstream(self, program: Program) -> bool:
        upstream = self._policy.upstream
        if not upstream or program.written != "git" or program.git_options:
            return False
        steps = (upstream, "--continue", "--abort", "--skip")
        words = [word for word in program.arguments if word != "--autostash"]
        return words in (["fetch"], ["fetch", upstream.partition("/")[0]], *(["rebase", s] for s in steps))

    def _require_listed(self, program: Program, entries: list[Program], shown: str) -> None:
        if not entries and not program.is_reader:
            raise self._unlisted(f"{shown} is not in allowed_commands.", program.entry())
        special = program.special_options
        if special and not any(special <= entry.special_options for entry in entries):
            reason = f"{shown} uses {min(special)}, which writes or runs something else."
            raise self._unlisted(reason, program.entry())
        scanned = program.arguments[:1] if program.name == "printf" else program.arguments
        if effects.has_special_options(program.name) and (word := options.open_ended(scanned)):
            raise uncheckable(f"An argument of {program.name} that could be any option (`{word[:80]}`)")

    def _unlisted(self, reason: str, entry: str) -> Refusal:
        if self._policy.read_only:
            return Refusal("only commands that read are allowed in a dry run.")
        return Refusal(reason, entry)

    def _deletions_outside(self, program: Program, folder: str | None) -> set[str]:
        found = set()
        for effect in effects.of(program.name, program.arguments):
            path = writes.resolve(effect.path, folder, follow=False) if effect.kind == "delete" else None
            # rm will not delete `.`, which here stands for what find finds in it.
            is_the_top = str(path) == self._policy.workdir and effect.path not in (".", "./")
            if path and (is_the_top or not writes.is_inside(self._policy, path)):
                found.add(f"deleting {path}, which is not inside the workspace")
        return found

    def _require_in_scope(self, effect: Effect, folder: str | None) -> None:
        policy = self._policy
        # Where no list is kept, a change that cannot be foreseen is left to the next checkpoint.
        is_unknown = isinstance(effect.path, Unknown) or not folder
        if effect.kind in ("change", "folder") and not self._strict and is_unknown:
            return
        if effect.path in ("/dev/null", "/dev/stdout", "/dev/stderr") and effect.kind != "delete":
            return
        path = writes.resolve(effect.path, folder, follow=effect.kind != "delete")
        if effect.name_within and path.is_dir():
            path = (path / effect.name_within).resolve()
        # A deletion outside has come this far only by an entry of its own.
        excused = effect.kind == "delete" or (
            effect.kind != "output" and not self._strict and writes.is_temporary(policy, path)
        )
        if writes.is_inside(policy, path) or not excused:
            writes.require_writable(policy, path, folder_only=effect.kind == "folder")

    def _require_own_repository(self, program: Program, folder: str | None) -> None:
        for _, path in options.values(program.git_options, ("-C", "--git-dir", "--work-tree")):
            folder = script.folder_at(folder, path)
        cwd = writes.resolve(".", folder)
        if not writes.is_inside(self._policy, cwd) and not writes.is_temporary(self._policy, cwd):
            raise Refusal(f"git may only read in {cwd}, which is outside the workspace.")

    @cached_property
    def _entries(self) -> list[Program]:
        policy = self._policy
        listed = [f"git {action}" for action in GIT_READERS] if policy.read_only else policy.commands or []
        entries = [programs.named_by(shlex.split(entry)) for entry in listed if entry != EVERYTHING]
        for check in policy.checks if self._strict else ():
            with suppress(Refusal):
                commands = script.commands_in(check, frozenset([policy.workdir]), strict=False)
                found = [programs.named_by(command.words) for command in commands if command.words]
                # As a prefix, the check's `rm -rf build` would allow deleting anything.
                entries += [entry for entry in found if entry.name not in effects.FILE_COMMANDS]
        return entries


def _expanded(words: list[str], folder: str | None) -> list[str]:
    expanded = []
    for word in words:
        matches = glob.glob(word, root_dir=folder) if isinstance(word, Pattern) and folder else []
        expanded += sorted(matches) or [word]
    return expanded
