"""Which program a command's words name, and whether that program is harmless."""

import re
import shlex
from typing import NamedTuple

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard import dangers, effects, options
from ralph_tui.guard.shell.words import Pattern, Unknown

_READERS = """
    ls cat head tail wc grep egrep fgrep rg find tree stat file du df diff cmp comm sort uniq cut tr nl tac
    jq pwd cd pushd popd echo printf true false : test sleep seq date which type basename dirname realpath
    readlink whoami id uname set export unset read exit break continue wait od ps column md5sum sha256sum
"""
GIT_READERS = "status diff log show blame grep ls-files ls-tree rev-parse rev-list".split()
_INSTALLED = re.compile(r"/(?:usr/(?:local/)?)?s?bin/([^/]+)")
_PRINTING_SED = re.compile(r"(?:(?:\d+|\$)(?:,(?:\d+|\$))?[pq];?)+")
# The shell evaluates a subscript in a name that is given to one of these.
_TAKES_NAMES = ("read", "unset", "export", "wait", "declare", "typeset", "local", "readonly")


class Program(NamedTuple):
    written: str
    """As allowed_commands must have it: `./ls` is not `ls`."""
    arguments: list[str]
    """git's begin with its subcommand."""
    git_options: list[str]

    @property
    def name(self) -> str:
        return self.written.rpartition("/")[2]

    @property
    def words(self) -> list[str]:
        return [self.written, *self.arguments]

    @property
    def dangers(self) -> set[str]:
        settings = [value for _, value in options.values(self.git_options, ("-c", "--config-env"))]
        aliased = any(isinstance(s, Unknown) or s.lower().startswith("alias.") for s in settings)
        return dangers.of(self.name, self.arguments) | ({"a git alias"} if aliased else set())

    @property
    def special_options(self) -> set[str]:
        given = options.values(self.git_options, ("-c", "--config-env", "--exec-path"))
        running = {f"{option} {value}" for option, value in given if not re.match(r"(?:user|color)\.", value)}
        return effects.special_options(self.name, self.arguments) | running

    @property
    def is_reader(self) -> bool:
        if self.written == "sed":
            script, *files = options.operands(self.arguments) or [""]
            plain = set(self.arguments) <= {"-n", script, *files} and not options.open_ended(self.arguments)
            return plain and bool(_PRINTING_SED.fullmatch(script))
        if self.written in _TAKES_NAMES and not all(re.fullmatch(r"-?\w*|\$!", w) for w in self.arguments):
            return False
        if self.written == "set":
            return all(re.fullmatch(r"[-+][euxo]+|pipefail|errexit|nounset", word) for word in self.arguments)
        return self.written in _READERS.split()

    def entry(self) -> str:
        """The shortest entry that would allow this, and is not absurdly broad."""
        words = [self.written, *self.git_options, *self.arguments]
        is_word = re.fullmatch(r"[\w:.-]+", "".join(words[1:2]))
        is_subcommand = is_word and self.name not in effects.FILE_COMMANDS
        shortest = 3 if words[1:2] in (["-m"], ["run"]) else 2 if is_subcommand and words[1][0] != "-" else 1
        for length in range(shortest, len(words)):
            part = named_by(words[:length])
            if self.dangers <= part.dangers and self.special_options <= part.special_options:
                return shlex.join(words[:length])
        return shlex.join(words)


def named_by(words: list[str]) -> Program:
    if isinstance(words[0], Unknown | Pattern):
        raise uncheckable(f"A command whose name is only known when it runs (`{words[0]}`)")
    installed = _INSTALLED.fullmatch(words[0])
    written, arguments = installed[1] if installed else words[0], words[1:]
    if written.rpartition("/")[2] != "git":
        return Program(written, arguments, [])
    with_value = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
    rest = options.after_options(arguments, with_value)
    own = arguments[: len(arguments) - len(rest)]
    if any(
        isinstance(word, Pattern) or (isinstance(word, Unknown) and not word.is_one_word) for word in own
    ) or (rest and isinstance(rest[0], Unknown | Pattern)):
        raise uncheckable("A git subcommand that is only known when it runs")
    return Program(written, rest, own)
