"""The features that a run has removed from the code, whose tests may be removed too."""

import re

from ralph_tui.evidence import paths
from ralph_tui.evidence.honesty import definitions
from ralph_tui.evidence.honesty.diff import Diff
from ralph_tui.workspace.changes import ABSENT

_OPTION = re.compile(r"""["'](-{0,2}/?[A-Za-z][\w/-]{3,40})["']""")
_COMMON_STEMS = {"index", "main", "mod", "lib", "utils", "__init__", ""}


def removed(diff: Diff) -> set[str]:
    """Return the functions, types, modules and options that are gone, and have not merely moved."""
    code = [hunk for hunk in diff.hunks if not (paths.is_test(hunk.path) or paths.is_prose(hunk.path))]
    gone = [line for hunk in code for line in hunk.removed]
    names = definitions.symbols_in(gone).difference(definitions.tests_in(gone))
    names |= {option for line in gone for option in _OPTION.findall(line[:300])}
    files = {hunk.path for hunk in code}
    names |= {paths.stem(c.path) for c in diff.changes if c.path in files and c.after == ABSENT}
    kept = {word for hunk in code for line in hunk.added for word in words_in(line)}
    kept |= {paths.stem(change.path) for change in diff.changes if change.before == ABSENT}
    return names - kept - _COMMON_STEMS


def words_in(text: str) -> set[str]:
    return {*re.findall(r"\w+", text), *_OPTION.findall(text)}
