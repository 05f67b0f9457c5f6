"""Finding the report of each failed test: a heading with its title, and a body that says why."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ralph_tui.evidence.checks.failure_messages import bodies

_SEPARATOR = re.compile(r" [›>] |::|\.|\n +")
_LONGEST_BODY = 50_000
_GO_PACKAGE = r"(?:ok  |FAIL)\t(\S+)"

_Title = tuple[str, ...]


class _Form(NamedTuple):
    """How one test runner reports a failure. Each expression begins at the start of a line."""

    heading: str
    """The heading of a report. Its group `title` is the failure's name, or the end of that name."""
    end: str
    """The line that ends a body, besides the next heading."""
    read: Callable[[str], list[str]] = bodies.from_top
    owner: str | None = None
    """A later line, such as Go's line for a package, whose group comes before the title in the name."""


_FORMS = (
    _Form(
        r"[_―]+ (?:ERROR (?:at \w+ of|collecting) )?(?P<title>(?!_ ).+) [_―]+$",
        r"=+ .* =+$|-+ Captured ",
        bodies.pytest,
    ),
    _Form(r"={70}\n(?:FAIL|ERROR): \S+ \((?P<title>\S+)\).*", r"-{70}\nRan ", bodies.traceback),
    _Form(r"  ● (?P<title>.+)", r"\S"),
    _Form(r" FAIL  (?P<title>.+)", "⎯"),
    _Form(r"  \d+\) (?P<title>.+(?:\n {5,}\S.*){0,20}?):$", r"\n\n"),
    _Form(r" *✖ (?P<title>.+) \([\d.]+ms\)$", r" *[✔✖▶ℹ﹣] |test at "),
    _Form(r" *--- FAIL: (?P<title>\S+) .*", r"(?!panic: )\S| *--- ", owner=_GO_PACKAGE),
    _Form(r"=== (?:RUN|CONT|NAME) +(?P<title>\S+)$", r"\S| *--- ", owner=_GO_PACKAGE),
    _Form(r"thread '(?P<title>[^'\n]+)' .*panicked at .*", r"$|note: run with"),
)


def explain(text: str, names: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for form in _FORMS:
        if reports := _reports(text, form):
            for name, body in _pairs(names, reports):
                if name not in found and (lines := form.read(body)):
                    found[name] = lines
    return found


def _reports(text: str, form: _Form) -> dict[_Title, list[str]]:
    # A newline is found much faster than `^`.
    headings = list(re.finditer(f"\n(?:{form.heading})", text, re.MULTILINE))
    if not headings:
        return {}
    end = re.compile(f"\n(?:{form.end})", re.MULTILINE)
    owners = list(re.finditer(f"\n{form.owner}", text)) if form.owner else []
    reports: dict[_Title, list[str]] = {}
    for heading, following in pairwise([*headings, None]):
        assert heading
        stop = min(following.start() if following else len(text), heading.end() + _LONGEST_BODY)
        ended = end.search(text, heading.end(), stop)
        if (body := text[heading.end() : ended.start() if ended else stop]).strip():
            at = bisect(owners, heading.start(), key=re.Match.start)
            title = " > ".join([*(owner[1] for owner in owners[at : at + 1]), heading["title"]])
            reports.setdefault(_pieces(title), []).append(body)
    return reports


def _pieces(title: str) -> _Title:
    return tuple(_SEPARATOR.split(title))


def _pairs(names: Sequence[str], reports: dict[_Title, list[str]]) -> Iterator[tuple[str, str]]:
    """Yield each name with the body under the longest title that the name ends with.

    A title that different names share is given to none of them.
    """
    sharing: dict[_Title, list[str]] = {}
    for name in names:
        pieces = _pieces(name)
        endings = (pieces[start:] for start in range(len(pieces)))
        if title := next((ending for ending in endings if ending in reports), None):
            sharing.setdefault(title, []).append(name)
    for title, rivals in sharing.items():
        if len(set(rivals)) == 1:
            yield rivals[0], reports[title][0]
