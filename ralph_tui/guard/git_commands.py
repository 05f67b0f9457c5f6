"""Which git commands only read, and which `git config` changes what the user's own git will do."""

import re

from ralph_tui.guard import options
from ralph_tui.guard.options import operands
from ralph_tui.guard.shell.words import Unknown

# The settings that run a program or move a push are scattered, and new versions of git add more.
# So these are the ones known to do neither.
_HARMLESS = re.compile(
    r"(?:advice|apply|color|column|fetch|gc|i18n|index|log|pack|rerere|status)\.(?!.*(?:hook|uri)$)[\w.-]+"
    r"|(?:user|author|committer)\.(?:name|email|useconfigonly)"
    r"|core\.(?:autocrlf|safecrlf|eol|filemode|ignorecase|symlinks|quotepath|longpaths|whitespace|abbrev"
    r"|precomposeunicode|commentchar|compression|untrackedcache|preloadindex|sparsecheckout(?:cone)?)"
    r"|(?:commit|tag)\.(?:gpgsign|verbose|cleanup|sort)|init\.defaultbranch|pull\.(?:rebase|ff)"
    r"|push\.(?:default|autosetupremote)|rebase\.auto(?:stash|squash)|http\.postbuffer"
    r"|branch\.(?:sort|autosetup(?:merge|rebase)|.+\.(?:merge|rebase|description))",
    re.IGNORECASE,
)
_WITH_VALUE = ("-f", "--file", "--blob", "-t", "--type", "--default", "--comment", "--value", "--url")
_QUERIES = (
    "get list -l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool".split()
)
_OF_SECTIONS = ("edit", "rename-section", "remove-section")
_SUBCOMMANDS = ("get", "list", "set", "unset", *_OF_SECTIONS)
_ALWAYS = """
    status diff log show blame grep ls-files ls-tree rev-parse rev-list describe merge-base cat-file shortlog
    check-ignore check-attr show-ref for-each-ref name-rev diff-tree diff-index diff-files count-objects
    cherry range-diff show-branch version
""".split()
_WITH_A_WORD = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "submodule": ("status",),
    "remote": ("get-url",),
    "reflog": ("show",),
    "config": _QUERIES,
}
_FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "--sort", "--format")
_LISTING = (*_FILTERS, *"-a -r -v -vv -av -avv -l -n --all --remotes --list --show-current --oneline".split())


def changes_shared_settings(arguments: list[str]) -> bool:
    """Tell whether a `git config` changes what the user's own git will do.

    `arguments` are those after `config`.
    """
    given, named = options.parsed(arguments, _WITH_VALUE)
    # git takes whatever follows the name as a value, even `--get`.
    leading, _ = options.parsed(arguments[: arguments.index(named[0])] if named else arguments, _WITH_VALUE)
    action = named.pop(0) if named and named[0] in _SUBCOMMANDS else ""
    if action in _QUERIES or any(option in _QUERIES for option, _ in leading):
        return False
    switches = [option for option, _ in given]
    if action in _OF_SECTIONS or options.has(switches, "-e", *(f"--{name}" for name in _OF_SECTIONS)):
        return True
    is_lookup = len(named) == 1 and named[0] == arguments[-1] and not action
    if is_lookup and not options.has(switches, "--unset", "--unset-all") and not _may_split(named[0]):
        return False
    is_risky = any(isinstance(name, Unknown) or not _HARMLESS.fullmatch(name) for name in named[:1])
    return is_risky or options.has(switches, "--global", "--system", "--file", "-f")


def _may_split(word: str) -> bool:
    return isinstance(word, Unknown) and not word.is_one_word


def reads(arguments: list[str]) -> bool:
    """Tell whether this git command changes nothing. `arguments` begin with the subcommand."""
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
