"""The git commands that only read."""

from ralph_tui.guard.options import operands

_ALWAYS = """
    status diff log show blame grep ls-files ls-tree rev-parse rev-list describe merge-base cat-file shortlog
    check-ignore check-attr show-ref for-each-ref name-rev diff-tree diff-index diff-files count-objects
    cherry range-diff show-branch version
""".split()
_CONFIG_QUERIES = ("--get", "--get-all", "--get-regexp", "--list", "-l", "get", "list")
_WITH_A_WORD = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "submodule": ("status",),
    "remote": ("get-url",),
    "reflog": ("show",),
    "config": _CONFIG_QUERIES,
}
_FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "--sort", "--format")
_LISTING = (*_FILTERS, *"-a -r -v -vv -av -avv -l -n --all --remotes --list --show-current --oneline".split())


def reads(arguments: list[str]) -> bool:
    """Whether this git command changes nothing. `arguments` begin with the subcommand."""
    action, *rest = arguments or ["version"]
    if action in _ALWAYS or (rest and rest[0] in _WITH_A_WORD.get(action, ())):
        return True
    if action == "config":
        named = [word for word in rest if word not in ("--global", "--local")]
        return len(named) == 1 and (named[0] in ("--list", "-l") or "." in named[0].partition("-")[0])
    switches = [word.partition("=")[0] for word in rest if word.startswith("-")]
    only_lists = all(switch in _LISTING or switch[1:].isdecimal() for switch in switches)
    takes_patterns = action in ("branch", "tag") and not {"-l", "--list"}.isdisjoint(switches)
    is_listing = only_lists and (takes_patterns or not operands(rest, _FILTERS))
    return action in ("branch", "tag", "remote", "reflog") and is_listing
