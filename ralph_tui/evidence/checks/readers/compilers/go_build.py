"""The Go compiler, which lists errors under `# package`. So does vet, when `go test` runs it."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from ralph_tui.evidence.checks.readers.runners.go_test import as_text
from ralph_tui.evidence.checks.reading import Format, Reading, blocks, in_file, matches, of_names

ERROR = re.compile(r"(?:vet: )?(?:\./)?(\S+?\.go):(\d+:\d+): (.+)")
_PACKAGE = re.compile(r"# \[?[\w./~-]+\]?(?: \[\S+\])?$")
_TOO_MANY = "too many errors"
_STOPPING = (_TOO_MANY, "syntax error", "expected ", "no required module", "package ", "could not import")


def read(lines: list[str]) -> Iterator[Reading]:
    return of_errors(under_packages(as_text(lines)))


def under_packages(lines: list[str]) -> Iterator[re.Match[str]]:
    for _, body in blocks(_PACKAGE, lines):
        yield from matches(ERROR, takewhile(lambda line: line.startswith("\t") or ERROR.match(line), body))


def of_errors(found: Iterable[re.Match[str]]) -> Iterator[Reading]:
    errors = {error.groups(): error for error in found}
    # With this prefix vet gives the first type error and stops.
    stopped = any(error[3].startswith(_STOPPING) or error[0].startswith("vet: ") for error in errors.values())
    names = (in_file(file, _steady(message)) for file, _, message in errors if message != _TOO_MANY)
    return of_names(names, partial=stopped)


def _steady(message: str) -> str:
    return re.sub(r"(?<=\.go):\d+(?::\d+)?|; to add it:$", "", message)


FORMAT = Format(read, "go (?:build|install|test|vet)", complaints=r"(?:vet: )?\S+\.go:\d")
