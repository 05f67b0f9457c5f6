"""Commands that run other commands."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ralph_tui.agents.hooks import Refusal, uncheckable
from ralph_tui.guard import options
from ralph_tui.guard.shell.words import Unknown, unknown

FROM_XARGS = "…"
SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
# These add nothing of their own, so only what they run needs an entry. Each has its options, as
# (those that stand alone, those that take a value); any other is refused, as it may shift the command.
_PLAIN = {
    "env": ("-i --ignore-environment --", "-u --unset"),
    "xargs": ("-0 -r -t -x --null --no-run-if-empty --", "-n -P -L -I -d -s --max-args --max-procs"),
    "timeout": ("--foreground --preserve-status --", "-s -k --signal --kill-after"),
    "nice": ("", "-n"),
    "stdbuf": ("", "-i -o -e"),
    "time": ("-p -v", ""),
    "nohup": ("", ""),
    "setsid": ("-f -w", ""),
    "exec": ("", ""),
    "builtin": ("", ""),
    "command": ("-p --", ""),
    "caffeinate": ("-d -i -m -s -u -di -is -ims -dims -dimsu -disu", "-t -w"),
    "arch": ("-arm64 -x86_64", "-arch"),
}
# These need an entry themselves, and what they run must not be dangerous.
_LAUNCHERS = re.compile(
    r"(?:sudo|doas|npx|pnpx|bunx|uvx|watch|ionice|busybox|xcrun|corepack|cross-env|dotenvx?(?: run)?|bun x"
    r"|(?:uv|poetry|pipenv|pdm|hatch|rye|pipx|conda|mamba|micromamba|doppler|op|infisical) run"
    r"|railway run|uv tool run"
    r"|(?:npm|pnpm|yarn|bundle|mise|aws-vault) (?:exec|dlx)|git (?:bisect run|submodule foreach))(?!\S)"
)
_LAUNCHERS_OPTIONS = (
    "-u -n -p -e --with --from --package --python --extra --group --sdk -sdk --toolchain".split()
)
_SHELL_OPTIONS = r"-[celuvxn]*o?|--(?:version|login|noprofile|norc)?|[a-z]+"
_NOT_A_SCRIPT = ("/dev/", "/proc/", "+")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


class Wrapping(NamedTuple):
    commands: Sequence[list[str]] = ()
    script: str | None = None
    variables: Sequence[str] = ()
    needs_entry: bool = False
    """Whether the wrapper itself must be allowed."""
    vouches: bool = False
    """Whether the wrapper's entry also allows what it runs."""


def unwrap(name: str, arguments: list[str], given: str | None) -> Wrapping | None:
    if name == "command" and arguments[:1] in (["-v"], ["-V"]):
        return Wrapping()
    if name == "xcrun" and {"-f", "--find"}.intersection(arguments[:3]):
        return None
    if name in _PLAIN:
        return _plain(name, arguments)
    if name in SHELLS:
        return _shell(arguments, given)
    if name in ("eval", "trap"):
        script = arguments if name == "eval" else options.operands(arguments)[:1]
        return Wrapping(script=_require_known(script))
    if name == "find":
        return Wrapping(list(_find_commands(arguments)), needs_entry=True)
    if launcher := _LAUNCHERS.match(" ".join([name, *arguments[:2]])):
        inner = _launched(name, arguments[launcher[0].count(" ") :])
        return Wrapping([inner], needs_entry=True, vouches=True)
    return None


def bare(words: list[str]) -> list[str]:
    """Return an entry's words without the leading wrappers that need no entry."""
    with suppress(Refusal):
        while words[0] in _PLAIN and words[0] != "xargs":
            if not (inner := _plain(words[0], words[1:]).commands[0]):
                break
            words = inner
    return words


def without_version(package: str) -> str:
    versioned = re.fullmatch(r"([\w@/.-]*\w)(?:@|==)(?:latest|\d[\d.]*)", package)
    return versioned[1] if versioned else package


def _launched(launcher: str, arguments: list[str]) -> list[str]:
    if launcher in ("mise", "aws-vault", "doppler", "op", "infisical") and "--" in arguments:
        arguments = arguments[arguments.index("--") + 1 :]
    inner = options.after_options(arguments, _LAUNCHERS_OPTIONS)
    inner = list(itertools.dropwhile(lambda word: re.match(r"\w+=", word), inner))
    inner = inner[0].split() if len(inner) == 1 and not isinstance(inner[0], Unknown) else inner
    return [*map(without_version, inner[:1]), *inner[1:]]


def find_roots(arguments: list[str]) -> list[str]:
    rest = itertools.dropwhile(lambda word: word in ("-H", "-L", "-P"), arguments)
    return list(itertools.takewhile(lambda word: not word.startswith(("-", "(", "!")), rest)) or ["."]


def _plain(name: str, arguments: list[str]) -> Wrapping:
    alone, with_value = (names.split() for names in _PLAIN[name])
    inner = options.after_options(arguments, with_value)
    own = arguments[: len(arguments) - len(inner)]
    for before, word in zip(["", *own], own, strict=False):
        known = word in alone or not {before, word.partition("=")[0], word[:2]}.isdisjoint(with_value)
        if not known or isinstance(word, Unknown):
            raise uncheckable(f"`{name} {word}`")
    if name == "timeout":
        _require_known(inner[:1])
        return Wrapping([inner[1:]])
    if name == "xargs":
        marks = [mark for _, mark in options.values(own, ["-I"])]
        filled = [unknown(word) if any(mark in word for mark in marks) else word for word in inner]
        return Wrapping([(filled or ["echo"]) + ([] if marks else [unknown(FROM_XARGS)])])
    assignments = itertools.takewhile(lambda word: re.match(r"\w+=", word), inner)
    settings = list(assignments) if name in ("env", "time") else []
    if any(isinstance(word, Unknown) and not word.is_one_word for word in settings):
        raise uncheckable(f"An unquoted variable given to {name}")
    return Wrapping([inner[len(settings) :]], variables=[word.partition("=")[0] for word in settings])


def _shell(arguments: list[str], given: str | None) -> Wrapping | None:
    rest = options.after_options(arguments, ("-o", "-euo", "-eo"))
    own = arguments[: len(arguments) - len(rest)]
    if not all(re.fullmatch(_SHELL_OPTIONS, word) for word in own) or rest[:1] == ["+"]:
        raise uncheckable(f"A shell with the options `{' '.join(own)}`")
    if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in own):
        return Wrapping(script=_require_known(rest[:1]))
    runs_a_file = rest and not isinstance(rest[0], Unknown) and not rest[0].startswith(_NOT_A_SCRIPT)
    if runs_a_file or "--version" in own:
        return None
    _require_known(rest[:1])
    if given is None or rest:
        raise uncheckable("A shell that reads its commands from a pipe", "Save them to a file, and run that.")
    return Wrapping(script=_require_known([given]))


def _find_commands(arguments: list[str]) -> list[list[str]]:
    """Return the commands that find runs, with each starting point standing for the files found there."""
    commands = []
    for index in (index for index, word in enumerate(arguments) if word in _FIND_ACTIONS):
        words = list(itertools.takewhile(lambda word: word not in (";", "+"), arguments[index + 1 :]))
        # Run in each folder that it visits, a relative path could be anywhere below.
        elsewhere = arguments[index].endswith("dir")
        for root in find_roots(arguments):
            filled = [unknown(w, False) if "{}" in w or (elsewhere and "/" in w) else w for w in words]
            filled = [root if word == "{}" else word for word in filled]
            commands.append([unknown("{}"), *filled[1:]] if "{}" in words[:1] else filled)
    return commands


def _require_known(words: Sequence[str]) -> str:
    if hidden := next((word for word in words if isinstance(word, Unknown)), None):
        raise uncheckable(
            f"A command that is only known when it runs (`{hidden[:80]}`)", "Write the command out."
        )
    return " ".join(words)
