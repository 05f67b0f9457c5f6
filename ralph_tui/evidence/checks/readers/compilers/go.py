"""The Go compiler, go vet, and the linters that print as vet does."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from ralph_tui.evidence.checks.readers.runners.go_test import as_text
from ralph_tui.evidence.checks.reading import Format, Reading, blocks, in_file, matches, of_names

_ERROR = re.compile(r"(?:vet: )?(?:\./)?(\S+?\.go):(\d+:\d+): (.+)")
_PACKAGE = re.compile(r"# \[?[\w./~-]+\]?(?: \[\S+\])?$")
_TOO_MANY = "too many errors"
_STOPPING = (_TOO_MANY, "syntax error", "expected ", "no required module", "package ", "could not import")


def _read_build(lines: list[str]) -> Iterator[Reading]:
    """Read the errors under `# package`: those of the compiler, and those of vet when `go test` runs it."""
    return _of_errors(_under_packages(as_text(lines)))


def _read_vet(lines: list[str]) -> Iterator[Reading]:
    """Read the errors that have no package above them."""
    counted = {error.groups() for error in _under_packages(lines)}
    return _of_errors(error for error in matches(_ERROR, lines) if error.groups() not in counted)


def _under_packages(lines: list[str]) -> Iterator[re.Match[str]]:
    for _, body in blocks(_PACKAGE, lines):
        yield from matches(_ERROR, takewhile(lambda line: line.startswith("\t") or _ERROR.match(line), body))


def _of_errors(found: Iterable[re.Match[str]]) -> Iterator[Reading]:
    errors = {error.groups(): error for error in found}
    # After the prefix `vet: `, vet gives the first type error and stops.
    stopped = any(error[3].startswith(_STOPPING) or error[0].startswith("vet: ") for error in errors.values())
    names = (in_file(file, _steady(message)) for file, _, message in errors if message != _TOO_MANY)
    return of_names(names, partial=stopped)


def _steady(message: str) -> str:
    return re.sub(r"(?<=\.go):\d+(?::\d+)?|; to add it:$", "", message)


FORMATS = (
    Format(_read_build, "go (?:build|install|test|vet)", complaints=r"(?:vet: )?\S+\.go:\d"),
    Format(_read_vet, "go vet|staticcheck|golangci-lint", complaints=r"\S+\.go:\d|\d+ issues"),
)
