"""Whether `git config` changes what the user's own git will do. A worktree shares their config."""

import re

from ralph_tui.guard import options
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


def changes_shared_settings(arguments: list[str]) -> bool:
    """`arguments` are those after `config`."""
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
