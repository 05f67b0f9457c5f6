"""Whether a line of shell may run: every command in it must be allowed."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property

from ralph_tui.agents.hooks import Refusal, uncheckable
from ralph_tui.guard import (
    dangers,
    effects,
    entries,
    git_commands,
    options,
    ownership,
    programs,
    wrappers,
    writes,
)
from ralph_tui.guard.effects import Effect
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.programs import Program
from ralph_tui.guard.shell import script
from ralph_tui.guard.shell.places import Place, common_values
from ralph_tui.guard.shell.words import Unknown, expanded

# Setting one of these variables changes what a later command means.
_REDEFINING = re.compile(r"GIT_(?:CONFIG\w*|DIR|WORK_TREE)|CDPATH|BASH_ENV|BASH_ALIASES|BASH_CMDS|PS4")
# With one of these set, an allowed command would run or load something else.
_CHANGES_WHAT_RUNS = re.compile(
    r"PATH|HOME|IFS|ENV|SHELL\w*|BASH\w*|LD_\w+|DYLD_\w+|GIT_(?!AUTHOR|COMMITTER)\w+|\w*PAGER|EDITOR|VISUAL|LESS\w*"
    r"|NODE_OPTIONS|PYTHONSTARTUP|RIPGREP_CONFIG_PATH|XDG_CONFIG_HOME|GCONV_PATH|PROMPT_COMMAND|RANDOM|OPTIND"
)
_OPAQUE = ("alias", "enable", "hash", "coproc", "let", "mapfile", "readarray", "fc", "shopt")
# Evaluating the output of one of these version managers is no riskier than sourcing a script.
_ACTIVATION = (
    r'"?\$\((?:[\w./~$-]*/)?(?:(?:py|rb|nod|go|j)env init|fnm env|(?:conda|mamba|micromamba) shell|opam env'
    r'|mise (?:activate|env)|brew shellenv|direnv export|poetry env activate)[\w ./=-]*(?:2> ?/dev/null)?\)"?'
)
_DEEPEST = 8


class CommandGuard:
    """Checks one line of shell against a policy."""

    def __init__(self, policy: Policy, line: str) -> None:
        self._line, self._owner = line, ownership.Ownership(policy, line)
        self._policy = policy
        self._strict = policy.is_strict
        self._moved_scratch = False

    def require_allowed(self, folder: str) -> None:
        if self._line.strip() not in self._policy.checks or folder != self._policy.workdir:
            values = {"TMPDIR": self._policy.scratch, "HOME": os.environ.get("HOME", "")}
            known = frozenset((name, value) for name, value in values.items() if value)
            self._script(self._line, Place(folder, known), depth=0)

    def _script(self, text: str, start: Place, depth: int) -> None:
        commands = script.commands_in(text, start, self._strict)
        for index, command in enumerate(commands):
            folder = command.place.folder
            is_read = command.words[:1] == ["read"]
            self._require_settable([name for name in command.variables if not (is_read and name == "IFS")])
            for target in expanded(command.writes, folder):
                writes.require_writable(self._policy, writes.resolve(target, folder))
            # A trap runs later, so it can count only on the values that stay.
            is_trap = command.words[:1] == ["trap"]
            lasting = common_values(later.place for later in commands[index:]) if is_trap else None
            self._owner.enter(command.chain)
            self._command(command.words, command.given, Place(folder, lasting), depth, vouched=False)
            if command.is_condition and command.words[:1] == ["git"]:
                self._owner.note_success(programs.named_by(command.words), folder)

    def _command(self, words: list[str], given: str | None, place: Place, depth: int, vouched: bool) -> None:
        if not words:
            return
        folder = place.folder
        program = programs.named_by([words[0], *expanded(words[1:], folder)], folder)
        if not self._strict and _only_finds_tools(program):
            return
        if depth > _DEEPEST or program.name in _OPAQUE:
            raise uncheckable(f"`{program.name}` here")
        wrapping = wrappers.unwrap(program.name, program.arguments, given)
        if wrapping is None or wrapping.needs_entry or program.written != program.name:
            self._program(program, folder, vouched)
        if program.name in ("read", "export", "declare"):
            self._require_settable([word.partition("=")[0] for word in program.arguments])
        if wrapping:
            self._require_settable(wrapping.variables)
            for inner in wrapping.commands:
                self._command(inner, given, place, depth + 1, vouched or wrapping.vouches)
            if wrapping.script is not None:
                is_new_shell = program.name in wrappers.SHELLS
                self._script(wrapping.script, Place(folder) if is_new_shell else place, depth + 1)

    def _require_settable(self, names: Sequence[str]) -> None:
        self._moved_scratch |= "TMPDIR" in names
        for name in names:
            if _REDEFINING.fullmatch(name) or (self._strict and _CHANGES_WHAT_RUNS.fullmatch(name)):
                instead = "Leave it out, and give a program's path or options instead."
                raise Refusal(f"setting {name} would change what other commands do. {instead}")

    def _program(self, program: Program, folder: str | None, vouched: bool) -> None:
        if self._follows_upstream(program):
            self._require_own_repository(program, folder)
            return
        if self._owner.covers_processes(program) and not any(e.admits(program) for e in self._entries):
            program = programs.named_by(["kill"])
        matching = [entry for entry in self._entries if entry.admits(program)]
        self._require_harmless(program, matching, folder)
        if self._strict and not vouched:
            self._require_listed(program, matching)
        for effect in effects.of(program.name, program.arguments):
            self._require_in_scope(effect, program.folder_of_paths(folder))
        if program.name == "git" and not git_commands.reads(program.arguments):
            self._require_own_repository(program, folder)
            self._owner.note(program)

    def _require_harmless(self, program: Program, matching: list[Program], folder: str | None) -> None:
        found, deletions = program.dangers, self._deletions_outside(program, folder)
        if found and program.name == "git":
            found -= self._owner.git_dangers_excused(program, folder)
        if not (found or deletions):
            return
        for entry in matching:
            covered = entry.dangers | entries.remote_dangers_covered(entry, program)
            if found <= covered and deletions <= self._deletions_outside(entry, folder):
                return
        why = ", ".join(sorted(found | deletions))
        instead = dangers.INSTEAD[min(found)] if found else "Delete only in the workspace, or within $TMPDIR."
        reason = f"{program.shown} is dangerous ({why}), and has no entry of its own. {instead}"
        raise self._unlisted(reason, shlex.join(program.words) if deletions else program.entry())

    def _follows_upstream(self, program: Program) -> bool:
        upstream = self._policy.upstream
        if not upstream or program.written != "git" or program.git_options:
            return False
        steps = (upstream, "--continue", "--abort", "--skip")
        words = [word for word in program.arguments if word != "--autostash"]
        return words in (["fetch"], ["fetch", upstream.partition("/")[0]], *(["rebase", s] for s in steps))

    def _require_listed(self, program: Program, matching: list[Program]) -> None:
        is_free = program.is_reader and not (program.name == "mktemp" and self._moved_scratch)
        if not matching and not is_free:
            instead = entries.instead_of(program, self._entries)
            raise self._unlisted(f"{program.shown} is not in allowed_commands. {instead}", program.entry())
        special = program.special_options
        if special and not any(special <= entry.special_options for entry in matching):
            reason = f"{program.shown} uses {min(special)}, which writes or runs something else."
            raise self._unlisted(f"{reason} Leave that out; `>` can save the output.", program.entry())
        scanned = program.arguments[:1] if program.name == "printf" else program.arguments
        if effects.has_special_options(program.name) and (word := options.open_ended(scanned)):
            what = f"An argument of {program.name} that could be any option (`{word[:80]}`)"
            raise uncheckable(what, "Write it out, or put `--` before it.")

    def _unlisted(self, reason: str, entry: str) -> Refusal:
        if self._policy.read_only:
            return Refusal("only commands that read are allowed in a dry run. Put the others in your plan.")
        return Refusal(reason, entry)

    def _deletions_outside(self, program: Program, folder: str | None) -> set[str]:
        found, folder = set(), program.folder_of_paths(folder)
        for effect in effects.of(program.name, program.arguments):
            path = writes.resolve(effect.path, folder, follow=False) if effect.kind == "delete" else None
            # rm will not delete `.`, which here stands for what find finds in it.
            is_the_top = str(path) == self._policy.workdir and effect.path not in (".", "./")
            if path and (is_the_top or not writes.may_delete(self._policy, path)):
                found.add(f"deleting {path}, which is not inside the workspace")
        return found

    def _require_in_scope(self, effect: Effect, folder: str | None) -> None:
        policy = self._policy
        # Without allowed_commands, a change to an unknown path is allowed. The next checkpoint checks it.
        is_unknown = isinstance(effect.path, Unknown) or not (folder or effect.path.startswith("/"))
        if effect.kind in ("change", "folder") and not self._strict and is_unknown:
            return
        if effect.path in writes.DEVICES and effect.kind != "delete":
            return
        path = writes.resolve(effect.path, folder, follow=effect.kind != "delete")
        if effect.name_within and path.is_dir():
            path = (path / effect.name_within).resolve()
        # A deletion outside the workspace gets here only if it is of a scratch file, or has its own entry.
        if effect.kind != "delete" or writes.is_inside(policy, path):
            writes.require_writable(policy, path, folder_only=effect.kind == "folder")

    def _require_own_repository(self, program: Program, folder: str | None) -> None:
        cwd = writes.resolve(".", program.folder_of_git(folder))
        if not writes.is_inside(self._policy, cwd) and not writes.is_temporary(self._policy, cwd):
            raise Refusal(f"git may only read in {cwd}, which is outside the workspace. Run it inside.")

    @cached_property
    def _entries(self) -> list[Program]:
        return entries.of(self._policy)


def _only_finds_tools(program: Program) -> bool:
    if program.written == "eval":
        words = program.arguments
        return len(words) == 1 and isinstance(words[0], Unknown) and bool(re.fullmatch(_ACTIVATION, words[0]))
    return program.words == ["hash", "-r"]
