"""Which program a command's words name, and whether that program is harmless."""

import re
import shlex
from itertools import pairwise
from typing import NamedTuple

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard import dangers, effects, git_commands, options, remote, spellings
from ralph_tui.guard.policy import EVERYTHING
from ralph_tui.guard.shell.places import folder_at
from ralph_tui.guard.shell.words import JobId, Pattern, Unknown

READERS = """
    ls cat head tail wc grep egrep fgrep rg find tree stat file du df diff cmp comm sort uniq cut tr nl tac
    jq pwd cd pushd popd echo printf true false : test sleep seq date which type basename dirname realpath
    readlink whoami id uname set export unset read exit break continue wait od ps column md5sum sha256sum
    sha1sum shasum md5 cksum hexdump strings paste rev fold expr printenv nproc uptime free pgrep lsof mktemp
    whereis netstat disown bc
""".split()
_INSTALLED = r"/(?:usr/(?:local/)?|opt/homebrew/)?s?bin/([^/]+)"
# Homebrew installs GNU's tools with a g in front.
_GNU = "timeout env xargs nice stdbuf nohup time sed find grep sort tee rm cp mv ln tar date make".split()
_SED_LINE = r"(?:\d+|\$|/(?:[^/\\\[\n]|\\.|\[[^]/\\\[]+\])*/)"
_SED_TEXT = r"(?:(?!\1)[^\\\[\n]|\\.|\[(?:(?!\1)[^]\\\[])+\])*"
_SED_ACTION = rf"[pqd=]|s([/|#]){_SED_TEXT}\1{_SED_TEXT}\1[gip]*"
_PRINTING_SED = rf"(?:(?:{_SED_LINE}(?:,(?:{_SED_LINE}|\+\d+))?)?(?:{_SED_ACTION})(?:; *|\Z))+"
_HARMLESS_SHELL_OPTION = r"[-+][aeuxo]+|pipefail|errexit|nounset"
# The shell evaluates a subscript in a name that is given to one of these.
_TAKES_NAMES = ("read", "unset", "export", "declare", "typeset", "local", "readonly")


class Program(NamedTuple):
    written: str
    """The name as allowed_commands must spell it: `./ls` is not `ls`."""
    arguments: list[str]
    """For git they begin with the subcommand, and the options before that are in `git_options`."""
    git_options: list[str]
    spellings: list[list[str]]

    @property
    def name(self) -> str:
        return self.written.rpartition("/")[2]

    @property
    def words(self) -> list[str]:
        return [self.written, *self.arguments]

    @property
    def shown(self) -> str:
        return f"`{' '.join(self.words)[:120]}`"

    @property
    def dangers(self) -> set[str]:
        settings = [value for _, value in options.values(self.git_options, ("-c", "--config-env"))]
        aliased = any(isinstance(s, Unknown) or s.lower().startswith("alias.") for s in settings)
        found = {"a git alias"} if aliased else set()
        for name, *arguments in self.spellings:
            found |= dangers.of(name.rpartition("/")[2], arguments)
            if name not in READERS and name not in (*effects.FILE_COMMANDS, "git"):
                found |= remote.of([name, *arguments])
        return found

    def folder_of_paths(self, folder: str | None) -> str | None:
        """Return the folder from which the relative paths among the arguments start."""
        for before, path in pairwise(self.git_options):
            folder = folder_at(folder, path) if before == "-C" else folder
        return folder

    def folder_of_git(self, folder: str | None) -> str | None:
        for _, path in options.values(self.git_options, ("-C", "--git-dir", "--work-tree")):
            folder = folder_at(folder, path)
        return folder

    def admits(self, command: "Program") -> bool:
        """Tell whether this entry allows the command.

        The entry `scripts/` allows the programs in that folder, and `* --help` allows any program's help.
        """
        if self.written == EVERYTHING:
            # A script may well ignore its arguments.
            return "/" not in command.written and command.arguments == self.arguments
        if self.written.endswith("/") and not self.arguments:
            return any(words[0].startswith(f"{self.spellings[-1][0]}/") for words in _resolved(command))
        return any(words[: len(prefix)] == prefix for prefix in self.spellings for words in command.spellings)

    @property
    def special_options(self) -> set[str]:
        given = options.values(self.git_options, ("-c", "--config-env", "--exec-path"))
        running = {f"{option} {value}" for option, value in given if not re.match(r"(?:user|color)\.", value)}
        return effects.special_options(self.name, self.arguments) | running

    @property
    def is_reader(self) -> bool:
        if self.written == "git":
            return git_commands.reads(self.arguments)
        if self.written == "tee":
            return set(self.arguments) <= {"-a", "/dev/null", "/dev/stderr"}
        if self.written == "sed":
            script, *files = options.operands(self.arguments) or [""]
            plain = set(self.arguments) <= {"-n", "-E", "-r", script, *files}
            is_known = not isinstance(script, Unknown) and not options.open_ended(self.arguments)
            return plain and is_known and bool(re.fullmatch(_PRINTING_SED, script))
        if self.written == "wait":
            # Its -p sets a variable, and evaluates a subscript in the name.
            own = self.arguments[: self.arguments.index("--")] if "--" in self.arguments else self.arguments
            return all(isinstance(word, JobId) or re.fullmatch(r"-[nf]+|\d+|%[\w%+-]*", word) for word in own)
        if self.written in _TAKES_NAMES and not all(re.fullmatch(r"-?\w*", w) for w in self.arguments):
            return False
        if self.written == "set":
            return all(re.fullmatch(_HARMLESS_SHELL_OPTION, word) for word in self.arguments)
        return self.written in READERS or self.words[:2] == dangers.LINT

    def entry(self) -> str:
        """Return the shortest entry that would allow this command, and is not absurdly broad."""
        words = [self.written, *self.git_options, *self.arguments]
        is_word = re.fullmatch(r"[\w:.-]+", "".join(words[1:2]))
        is_subcommand = is_word and self.name not in effects.FILE_COMMANDS
        shortest = 3 if words[1:2] in (["-m"], ["run"]) else 2 if is_subcommand and words[1][0] != "-" else 1
        if tool := spellings.launched(words):
            shortest = len(words) - len(tool) + 1
        for length in range(shortest, len(words)):
            part = named_by(words[:length])
            if self.dangers <= part.dangers and self.special_options <= part.special_options:
                return shlex.join(words[:length])
        return shlex.join(words)


def _resolved(command: Program) -> list[list[str]]:
    return [
        words for words in command.spellings if "/../" not in words[0] and not isinstance(words[0], Unknown)
    ]


def named_by(words: list[str], folder: str | None = None) -> Program:
    if isinstance(words[0], Unknown | Pattern):
        raise uncheckable(f"A command whose name is only known when it runs (`{words[0]}`)", "Write it out.")
    installed = words[0].startswith("/") and re.fullmatch(_INSTALLED, words[0])
    written, arguments = installed[1] if installed else words[0], words[1:]
    if written[:1] == "g" and written[1:] in _GNU:
        written = written[1:]
    if written.rpartition("/")[2] != "git":
        return Program(written, arguments, [], spellings.of([written, *arguments], folder))
    with_value = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
    rest = options.after_options(arguments, with_value)
    own = arguments[: len(arguments) - len(rest)]
    if any(map(_may_be_several_words, own)) or (rest and isinstance(rest[0], Unknown | Pattern)):
        raise uncheckable("A git subcommand that is only known when it runs", "Write it out.")
    return Program(written, rest, own, [[written, *rest]])


def _may_be_several_words(word: str) -> bool:
    return isinstance(word, Pattern) or (isinstance(word, Unknown) and not word.is_one_word)
