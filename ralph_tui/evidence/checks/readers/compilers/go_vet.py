"""go vet, and the linters that print as it does: errors with no package above them."""

from collections.abc import Iterator

from ralph_tui.evidence.checks.readers.compilers.go_build import ERROR, of_errors, under_packages
from ralph_tui.evidence.checks.reading import Format, Reading, matches


def read(lines: list[str]) -> Iterator[Reading]:
    counted = {error.groups() for error in under_packages(lines)}
    return of_errors(error for error in matches(ERROR, lines) if error.groups() not in counted)


FORMAT = Format(read, "go vet|staticcheck|golangci-lint", complaints=r"\S+\.go:\d|\d+ issues")
