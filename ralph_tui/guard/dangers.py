"""The dangerous forms. Each needs an entry in allowed_commands that is itself that dangerous."""

import re
from collections.abc import Callable

from ralph_tui.guard import git_commands, remote
from ralph_tui.guard.options import has, operands, values

REWRITING = "rewriting history"
STASHING = "using the stash, which is the user's too"
STEERING = "steering ralph-cockpit, tmux or other processes"
_LEAVE_IT = "Leave it to the operator, and say in your answer what is ready."
INSTEAD = {
    "a push": "Commit, and leave the push to the operator.",
    "a forced push": "Commit, and leave the push to the operator.",
    REWRITING: "Make a new commit, or use `git revert` or `git restore`.",
    STASHING: "Commit, or save a patch: `git diff > $TMPDIR/x.patch`.",
    "deleting ignored files": "Name what is to go, with `rm`.",
    "changing git's shared settings": "Set it for one command, with `git -c`.",
    "changing global settings": "Use an option, a variable or a file in the workspace.",
    "a git alias": "Write the git command out.",
    "running as another user": "Run it as yourself, and install tools in the workspace or $TMPDIR.",
    "publishing": _LEAVE_IT,
    remote.DEPLOY: _LEAVE_IT,
    remote.DELETION: _LEAVE_IT,
    STEERING: "Stop a server of your own with `kill PID`, or a `pkill` that matches it and nothing else.",
}
"""For each danger, what the agent is told to do instead."""

_REWRITES: dict[str, Callable[[list[str]], bool]] = {
    **dict.fromkeys(("filter-branch", "filter-repo", "update-ref", "replace", "prune"), lambda _: True),
    "rebase": lambda arguments: arguments not in (["--abort"], ["--continue"]),
    "commit": lambda arguments: has(
        [word for word in arguments if " " not in word or word[:1] != "-"], "--amend"
    ),
    "reset": lambda arguments: (
        has(arguments, "--hard", "--soft", "--keep", "--merge") or _names_a_commit(arguments)
    ),
    "branch": lambda arguments: has(
        arguments, "-D", "-d", "-f", "-M", "-m", "-C", "--delete", "--force", "--move"
    ),
    "tag": lambda arguments: has(arguments, "-d", "-f", "--delete", "--force"),
    "pull": lambda arguments: has(arguments, "--rebase", "-r"),
    "checkout": lambda arguments: "-B" in arguments,
    "switch": lambda arguments: has(arguments, "-C", "--force-create"),
    "reflog": lambda arguments: arguments[:1] in (["expire"], ["delete"]),
    "gc": lambda arguments: has(arguments, "--prune"),
    "stash": lambda arguments: arguments[:1] in (["drop"], ["clear"]),
    "worktree": lambda arguments: arguments[:1] in (["remove"], ["move"], ["prune"]),
}
_GLOBAL_CONFIG = re.compile(
    r"(?:npm|pnpm|yarn|pip3?|gh) config (?:set|delete|unset)\b|npm set\b|crontab(?! -l)"
)
# A program, and the words that make it publish wherever they stand among its arguments.
_PUBLISHING = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "cargo", "uv", "poetry"), ("publish",)),
    "twine": ("upload",),
    "python": ("twine upload",),
    "docker": ("push", "--push"),
    "gh": ("pr merge", "release create", "repo delete"),
}
LINT = ["ralph-cockpit", "lint"]
"""The one command of ours that an agent may call, since it only reads."""
_OURSELVES = re.compile(r"(?:ralph-cockpit|tmux|pkill|killall)$")


def of(name: str, arguments: list[str]) -> set[str]:
    """Return the dangers of one command. For git, `arguments` begin with the subcommand."""
    line = " ".join([name, *arguments[:2]])
    our_module = name.startswith("python") and any(re.match(r"(-m)?ralph_tui\b", w) for w in arguments)
    kills_us = name == "kill" and ("-1" in arguments[1:] or any("PPID" in word for word in arguments))
    publishing = _PUBLISHING.get(name.rstrip("3."), ())
    found = {
        "running as another user": name in ("sudo", "doas", "su", "pkexec"),
        "changing global settings": bool(_GLOBAL_CONFIG.match(line)),
        "publishing": any(set(words.split()) <= set(arguments) for words in publishing),
        STEERING: (bool(_OURSELVES.match(name)) and [name, *arguments[:1]] != LINT) or our_module or kills_us,
    }
    if name == "git" and arguments:
        found |= _of_git(arguments[0], arguments[1:])
    return {danger for danger, present in found.items() if present}


def _of_git(action: str, arguments: list[str]) -> dict[str, bool]:
    pushes = action in ("push", "send-pack") or (action in ("subtree", "lfs") and "push" in arguments)
    forcing = has(arguments, "-f", "-d", "--force", "--force-with-lease", "--mirror", "--delete", "--prune")
    is_dry_run = any(values(arguments, ("-n", "--dry-run")))
    cleans_ignored = action == "clean" and has(arguments, "-x", "-X") and not is_dry_run
    stashes_ignored = action == "stash" and any(values(arguments, ("-a", "--all")))
    changes_remote = action == "remote" and arguments[:1] in (["set-url"], ["remove"], ["rm"], ["rename"])
    changes_config = action == "config" and git_commands.changes_shared_settings(arguments)
    schedules = action == "maintenance" and arguments[:1] in (
        ["start"],
        ["stop"],
        ["register"],
        ["unregister"],
    )
    return {
        "a push": pushes,
        STASHING: action == "stash" and arguments[:1] not in (["list"], ["show"]),
        "a forced push": pushes and (forcing or any(word.startswith(("+", ":")) for word in arguments)),
        REWRITING: action in _REWRITES and _REWRITES[action](arguments),
        "deleting ignored files": cleans_ignored or stashes_ignored,
        "changing git's shared settings": changes_config or changes_remote or schedules,
    }


def _names_a_commit(arguments: list[str]) -> bool:
    first, *paths = operands(arguments) or [""]
    is_commit = re.search(r"[~^]|@\{|^[0-9a-f]{7,}$|^(?:origin/|main$|master$)", first)
    return not paths and "--" not in arguments and bool(is_commit)
