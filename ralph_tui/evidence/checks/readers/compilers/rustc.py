"""The Rust compiler and Clippy, as cargo shows them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, clean_runs, in_file, matches, of_names

_HEADING = re.compile(r"(?:(\S.*?\.rs):(\d+:\d+): )?(error|warning)(?:\[(E\d{4})\])?: (.*)")
_ARROW = re.compile(r" *--> (.+?\.rs):(\d+:\d+)$")
_LINT = re.compile(
    r"index\.html#(\w+)|= .{0,40}#\[(?:allow|deny|forbid)\((?:clippy::)?(\w+)\)\]|= note: `-D ([\w-]+)`"
)
_WITHOUT_FILE = ("linking with", "failed to run custom build command")
_FINISHED = re.compile(r" +Finished .* target\(s\) in ")
_TESTS_UNBUILT = re.compile(r'error: could not compile `[^`]+` \((?:lib test|test "|bin "[^"]+" test)')
_SYNTAX = re.compile(
    r"expected |unexpected |unterminated |unknown start|mismatched closing|this file contains"
)


class _Error(NamedTuple):
    file: str
    position: str
    message: str


def read(lines: list[str]) -> Iterator[Reading]:
    yield from clean_runs(lines, _FINISHED)
    # Errors are keyed by position, since a file is compiled once for each target that holds it.
    codes: dict[_Error, str | None] = {}
    for error, code in _errors(lines):
        codes[error] = codes.get(error) or code
    # Only a lint's first error names the lint, so later ones are matched by their wording.
    by_shape = {_shape(error): code for error, code in codes.items() if code}
    names = (_name(error, code or by_shape.get(_shape(error))) for error, code in codes.items())
    uncoded = [error.message for error, code in codes.items() if not code]
    stopped = any(not error.file for error in codes) or any(map(_SYNTAX.match, uncoded))
    yield from of_names(names, partial=stopped or _hides_tests(lines))


def _errors(lines: list[str]) -> Iterator[tuple[_Error, str | None]]:
    for heading, rest in blocks(_HEADING, lines):
        file, position, level, code, message = heading.groups()
        body = list(takewhile(bool, rest))
        if arrows := matches(_ARROW, body[:3]):
            file, position = arrows[0].groups()
        if level == "error" and (file or code or message.startswith(_WITHOUT_FILE)):
            yield _Error(file or "", position or "", message), code or _lint(body)


def _lint(body: list[str]) -> str | None:
    lints = (found[found.lastindex or 0] for line in body if (found := _LINT.search(line)))
    return next((lint.replace("-", "_") for lint in lints if lint != "warnings"), None)


def _shape(error: _Error) -> str:
    return re.sub(r"`[^`]*`", "", error.message)


def _name(error: _Error, code: str | None) -> str:
    return in_file(error.file, code or error.message).strip()


def _hides_tests(lines: list[str]) -> bool:
    """Tell whether tests could not be built, and so did not run.

    `cargo check` and Clippy do not count: they compile tests too, but run none.
    """
    only_checks = any(line.startswith("    Checking ") for line in lines)
    return bool(matches(_TESTS_UNBUILT, lines)) and not only_checks


FORMAT = Format(
    read,
    r"rustc|cargo (?:\+\S+ )?(?:build|check|clippy|test|nextest|[bct])",
    complaints=r"error(?:\[E\d+\])?: |\S+\.rs:\d|(?:For more information about|Some errors) ",
)
