"""Taking apart the output of a launcher, which starts a command for each package, hook or container."""

import re
from collections import defaultdict
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

from ralph_tui.evidence.checks.readers.targets import MISE_FAILED, MISE_WENT_ON
from ralph_tui.evidence.checks.reading import LONGEST_LINE, matches

_SECTION_COMMAND = "unknown"
"""The command of a section. Nothing marks the end of the last one, so any tool may have printed into it."""


class Part(NamedTuple):
    """What one command printed."""

    lines: dict[int, str]
    """The lines by their index in the whole output, without the launcher's prefix."""
    command: str
    failed: bool | None
    """Whether the command failed. None when the launcher does not say."""
    label: str = ""
    """A prefix for the names of the errors, since two packages may have tests of one name."""
    stand_in: str = ""
    """The name of the error if the command failed and no error can be read from its output."""


class _Prefixes(NamedTuple):
    """A launcher that marks each line. Every expression has the group `label`."""

    prefix: str
    announcement: str
    """A line that announces a label. Text that looks like a prefix is left alone unless it was announced."""
    failure: str
    tells_every_failure: bool = True

    def split(self, whole: Part) -> tuple[Part, list[Part]]:
        announced = matches(
            re.compile(self.announcement), (line[:LONGEST_LINE] for line in whole.lines.values())
        )
        commands = {_label(found): found.groupdict().get("command") or "" for found in announced}
        if not commands:
            return whole, []
        prefix, failure = re.compile(f"{self.prefix}(?: |$)"), re.compile(self.failure)
        lines: dict[str, dict[int, str]] = defaultdict(dict)
        failed = dict.fromkeys(commands, False if self.tells_every_failure else None)
        for index, line in whole.lines.items():
            if (found := failure.match(line[:LONGEST_LINE])) and _label(found) in commands:
                failed[_label(found)] = True
            elif (found := prefix.match(line[:LONGEST_LINE])) and _label(found) in commands:
                lines[_label(found)][index] = line[found.end() :]
            else:
                lines[""][index] = line
        parts = [Part(lines[label], commands[label], failed[label], label) for label in sorted(commands)]
        return whole._replace(lines=lines[""]), parts


_TASK = r"(?P<label>[^\s:#]+[:#]\S+):"
_SCRIPT = r"(?P<label>[\w./@-]+ [\w:.-]+)"
_BRACKETS = r"\[(?P<label>[^\[\]]+)\]"
_PACKAGE = r"(?P<label>[\w./@-]+)"
_NPM_FAILED = re.compile(r"npm (?:error|ERR!) Lifecycle script ")
_CONTAINER = r"(?P<label>\w[\w.-]*)"
_LAUNCHERS = {
    "Docker Compose": _Prefixes(
        rf"{_CONTAINER} +\|",
        rf"{_CONTAINER}(?: exited with code \d|(?<=[a-z][_-]\d) +\| )",
        # With 137 and 143, Compose itself has stopped a service.
        rf"{_CONTAINER} exited with code (?!0|137|143)\d",
    ),
    "concurrently": _Prefixes(
        _BRACKETS,
        rf"{_BRACKETS} (?P<command>.+) exited with code \w+$",
        rf"{_BRACKETS} .+ exited with code (?!0)\w+$",
    ),
    "npm-run-all": _Prefixes(
        _BRACKETS,
        rf"{_BRACKETS} > (?:@?[^\s@]+@\S+ )?[\w:.-]+$",
        r'ERROR: "(?P<label>[^"]+)" exited with ',
        tells_every_failure=False,
    ),
    "Turborepo": _Prefixes(
        _TASK,
        rf"{_TASK} cache (?:miss|hit|bypass)\b",
        rf"{_TASK} +(?:ERROR|WARNING):? +command (?:finished with error|\(.*\) .* exited)",
    ),
    "Bun": _Prefixes(
        f"{_SCRIPT}:", rf"{_SCRIPT}: Exited with code \d", rf"{_SCRIPT}: Exited with code [1-9]"
    ),
    "Nx and Lerna, streaming": _Prefixes(
        f"{_PACKAGE}:",
        rf"{_PACKAGE}: > @?[^\s@]+@\S+ \S",
        rf"{_PACKAGE}: +(?:{_NPM_FAILED.pattern}|ELIFECYCLE )",
    ),
    "pnpm": _Prefixes(rf"{_SCRIPT}[:$]", rf"{_SCRIPT}\$ (?P<command>.+)", rf"{_SCRIPT}: Failed$"),
}

_HOOK = re.compile(r"(?=.*(?:Passed|Failed|Skipped)$).*?\.(?:\([\w ]+\))?(?:Passed|Failed|Skipped)$")
_HOOK_ID = re.compile(r"- hook id: (.+)")
_WORKSPACES = re.compile(r"(?>.*?\bnpm ).*?(?:--workspaces|-ws)\b|Scope: .* workspace projects$")
_BANNER = re.compile(r"> (@?[^\s@]+)(?:@\S+)? ([\w:.-]+)(?: \S+)?$")
_PACKAGE_FAILED = re.compile(r" (?:ERROR|ERR_PNPM_\w+)  (@?[^\s@]+)@\S* ([\w:.-]+): `")
_NX_TARGET = re.compile(r"> (?:nx run )?([^\s:]+:\S+)(?: +\[.*\])?$")
_NX_RUNNING = re.compile(r" (?:NX|Lerna \(powered by Nx\)) +Running targets? ")
_BRACKETED = re.compile(rf"{_BRACKETS}(?: |$)")
_MISE_TASK = re.compile(rf"{_BRACKETS} \$ ")
_MISE_FINISHED = re.compile(r"Finished in [\d.]+\w?s$")
_CONCURRENT = re.compile(_LAUNCHERS["concurrently"].announcement)


def split(whole: Part) -> tuple[Part, list[Part]]:
    """Return the lines that belong to no part, such as the launcher's own, and the parts."""
    parts = []
    prefixed = (launcher.split for launcher in _LAUNCHERS.values())
    for take in (_split_tasks, _split_hooks, _split_packages, *prefixed):
        whole, taken = take(whole)
        parts += taken
    return (whole, parts) if parts else _split_targets(whole)


def _label(found: re.Match[str]) -> str:
    return found["label"].strip().replace("#", ":")


def _split_tasks(whole: Part) -> tuple[Part, list[Part]]:
    """Take out mise's tasks. mise announces each, but marks their lines only if several can run at once."""
    texts = [line[:LONGEST_LINE] for line in whole.lines.values()]
    # Under concurrently, a script of yarn or bun begins in the same way.
    labels = {*map(_label, matches(_MISE_TASK, texts))} - {*map(_label, matches(_CONCURRENT, texts))}
    # A test's log may begin in that way too.
    if not (labels and any(map(_is_from_mise, texts))):
        return whole, []
    marked: dict[str, dict[int, str]] = defaultdict(dict)
    in_turn: dict[str, dict[int, str]] = defaultdict(dict)
    running = None
    for (index, line), text in zip(whole.lines.items(), texts, strict=True):
        if _is_from_mise(text):
            running = None
        elif (found := _BRACKETED.match(text)) and _label(found) in labels:
            running = _label(found)
            marked[running][index] = in_turn[running][index] = line[found.end() :]
        elif running:
            in_turn[running][index] = line
    failed = {found[1].replace("#", ":") for found in matches(MISE_FAILED, texts)}
    if all(line.startswith("$ ") for lines in marked.values() for line in lines.values()):
        parts = [Part(lines, _SECTION_COMMAND, label in failed) for label, lines in in_turn.items()]
        return _without(whole, parts)
    # Unless mise goes on after a failure, it names only the first task that failed.
    others = False if matches(MISE_WENT_ON, texts) else None
    parts = [
        Part(marked[label], _SECTION_COMMAND, label in failed or others, label) for label in sorted(marked)
    ]
    return _without(whole, parts)


def _is_from_mise(line: str) -> bool:
    """Tell whether the line is one of mise's closing lines."""
    return any(ending.match(line) for ending in (MISE_FAILED, MISE_WENT_ON, _MISE_FINISHED))


def _split_hooks(whole: Part) -> tuple[Part, list[Part]]:
    """Take out pre-commit's failed hooks. It prints each hook's verdict, and the output below that."""
    rows = list(whole.lines.items())
    headings = [at for at, (_, line) in enumerate(rows) if _HOOK.match(line[:LONGEST_LINE])]
    parts = []
    for start, end in pairwise([*headings, len(rows)]):
        lines = dict(rows[start + 1 : end])
        hook = _HOOK_ID.match(next(iter(lines.values()), ""))
        if hook and rows[start][1].endswith("Failed"):
            parts.append(Part(lines, _SECTION_COMMAND, failed=True, stand_in=hook[1]))
    return _without(whole, parts)


def _split_packages(whole: Part) -> tuple[Part, list[Part]]:
    """Take out a workspace's packages. npm announces each, and so does pnpm when it runs one at a time."""
    rows = list(whole.lines.items())
    texts = [line[:LONGEST_LINE] for line in (whole.command, *whole.lines.values())]
    first = next((at for at, text in enumerate(texts) if _WORKSPACES.match(text)), len(rows))
    banners = {
        at: found
        for at in range(first, len(rows) - 1)
        if rows[at + 1][1].startswith("> ") and (found := _BANNER.match(rows[at][1][:LONGEST_LINE]))
    }
    failed = {found[1] for found in matches(_PACKAGE_FAILED, texts)}
    # A package's script may start others of the same package.
    starts = [next(same) for _, same in groupby(banners, key=lambda at: banners[at][1])]
    parts = []
    for start, end in pairwise([*starts, len(rows)]):
        lines, package = dict(rows[start:end]), banners[start][1]
        has_failed = package in failed or bool(matches(_NPM_FAILED, lines.values()))
        parts.append(Part(lines, _SECTION_COMMAND, has_failed, f"{package} {banners[start][2]}"))
    return _without(whole, parts)


def _split_targets(whole: Part) -> tuple[Part, list[Part]]:
    """Take out Nx's or Lerna's targets. Each is headed by its name, and the failed ones are listed last."""
    rows = list(whole.lines.items())
    texts = [line[:LONGEST_LINE] for line in whole.lines.values()]
    first = next((at for at, text in enumerate(texts) if _NX_RUNNING.match(text)), len(rows))
    targets = {at: found[1] for at in range(first, len(rows)) if (found := _NX_TARGET.match(texts[at]))}
    # npm announces a script such as `test:unit` in the same way, but with no empty line after it.
    starts = [at for at in targets if not any(texts[at + 1 : at + 2])]
    failed = set(dropwhile(lambda text: text != "Failed tasks:", texts))
    parts = [
        Part(dict(rows[start + 1 : end]), _SECTION_COMMAND, f"- {targets[start]}" in failed, targets[start])
        for start, end in pairwise([*starts, len(rows)])
    ]
    return _without(whole, parts)


def _without(whole: Part, parts: list[Part]) -> tuple[Part, list[Part]]:
    taken = {index for part in parts for index in part.lines}
    left = {index: line for index, line in whole.lines.items() if index not in taken}
    return whole._replace(lines=left), parts
