"""The entries of allowed_commands, and those that a policy implies."""

import os
import shlex
from contextlib import suppress

from ralph_tui.agents.hooks import Refusal
from ralph_tui.guard import effects, programs, remote, spellings, wrappers
from ralph_tui.guard.policy import EVERYTHING, Policy
from ralph_tui.guard.programs import Program
from ralph_tui.guard.shell import script
from ralph_tui.guard.shell.places import Place

_ALTERNATIVES_SHOWN = 6


def of(policy: Policy) -> list[Program]:
    listed = [] if policy.read_only else [entry for entry in policy.commands or [] if entry != EVERYTHING]
    entries = [_named(shlex.split(entry), policy) for entry in listed]
    for check in policy.checks if policy.is_strict else ():
        with suppress(Refusal):
            commands = script.commands_in(check, Place(policy.workdir), strict=False)
            found = [_named(command.words, policy) for command in commands if command.words]
            # As a prefix, the check's `rm -rf build` would allow deleting anything.
            entries += [entry for entry in found if entry.name not in effects.FILE_COMMANDS]
    tools = {words[0] for entry in entries for words in entry.spellings}
    if not policy.read_only and not tools.isdisjoint(["python", *spellings.PYTHON_TOOLS]):
        # Another way to spell `.venv/bin/pytest`.
        entries.append(programs.named_by(spellings.ACTIVATE))
    return entries


def remote_dangers_covered(entry: Program, program: Program) -> set[str]:
    """Return the remote dangers that an entry allows for this program.

    An entry that names a deploy tool, such as `vercel`, allows it to deploy. `npx` alone does not.
    """
    culprits = [words for words in program.spellings if remote.of(words)]
    names_it = any(words[: len(prefix)] == prefix for prefix in entry.spellings for words in culprits)
    names_it |= any(words[0] in entry.words for words in culprits)
    lists_the_manager = entry.name in spellings.NODE_MANAGERS and any(w[0] == "npm" for w in culprits)
    return {remote.DEPLOY, remote.DELETION} if names_it or lists_the_manager else set()


def instead_of(program: Program, entries: list[Program]) -> str:
    """Say what the agent can use in place of a command that is not listed."""
    names = {words[0] for words in program.spellings}
    related = [f"`{' '.join(e.words)}`" for e in entries if any(words[0] in names for words in e.spellings)]
    if related:
        shown = list(dict.fromkeys(related))[:_ALTERNATIVES_SHOWN]
        return f"Use {', '.join(shown)}, or another listed command."
    return "Use the commands that the prompt lists, or the file tools."


def _named(words: list[str], policy: Policy) -> Program:
    """Return the program that an entry stands for."""
    first = programs.named_by(words, policy.workdir)
    bare = wrappers.bare(first.words)
    entry = first if bare == first.words else programs.named_by(bare, policy.workdir)
    if entry.name not in spellings.NODE_MANAGERS or spellings.launched(entry.words):
        return entry
    # `pnpm clean` means a script, not a program of that name, unless the project has installed one.
    tools = f"{policy.workdir}/node_modules/.bin"
    meant = [
        w for w in entry.spellings if w[0] in spellings.NODE_MANAGERS or os.path.exists(f"{tools}/{w[0]}")
    ]
    return entry._replace(spellings=[entry.words, *meant])
