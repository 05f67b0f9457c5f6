"""Finding leaked secrets: values that we mask, in files or commits, which the starting tree does not have."""

import os
from collections.abc import Collection, Sequence

from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal.records import Pointer
from ralph_tui.workspace import patches
from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.git import Git


def in_files(
    git: Git, secrets: Secrets, start: str, tree: str, paths: Sequence[bytes]
) -> tuple[Pointer, ...]:
    """Return each of these files that holds a leaked secret, with the name of the secret's variable."""
    if not (secrets.names and paths):
        return ()
    holding = patches.search(git, tree, ["-F"], map(os.fsencode, secrets.names), paths)
    contents = patches.contents(git, tree, holding) if holding else {}
    found = [
        (path, value) for path in contents for value in secrets.names if os.fsencode(value) in contents[path]
    ]
    new = _not_in(git, start, {value for _, value in found})
    return tuple(
        dict.fromkeys(Pointer(readable(p), secrets.names[value]) for p, value in found if value in new)
    )


def in_commits(git: Git, secrets: Secrets, start: str, head: str) -> list[str]:
    """Return the variables whose values are in the files or the message of a commit that no remote has."""
    if not secrets.names:
        return []
    options = ("--patch", "--text", "--cc", "--no-ext-diff", "--no-textconv", "--no-show-signature", "-U0")
    history = git.raw("log", *options, head, "--not", start, "--remotes")
    found = {value for value in secrets.names if os.fsencode(value) in history}
    return sorted({secrets.names[value] for value in _not_in(git, start, found)})


def _not_in(git: Git, tree: str, values: Collection[str]) -> set[str]:
    return {value for value in values if not patches.search(git, tree, ["-F"], [os.fsencode(value)])}
