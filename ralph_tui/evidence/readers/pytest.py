"""pytest: the closing line gives the counts, and the short summary above it the names."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.reading import Reading, combine

_START = re.compile(r"=+ test session starts =+$")
_CLOSING = re.compile(
    r"(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$"
)
_SECTION = re.compile(r"=+ (.+) =+$")
_CAPTURED = re.compile(r"-+ Captured \w+ \w+ -+$")
_NAMED = re.compile(r"(?:FAILED|ERROR|SUBFAIL(?:ED)?[(\[].*?[)\]]) (\S.*)")
_HEADLINE = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*?|_\w.*?) _+$")
_STOPPED = re.compile(r"!+ .*(?:Interrupt|stopping after|Exit).* !+$|_+ ERROR collecting ")
_BROKEN_CONFTEST = re.compile(r"ImportError while loading conftest '(.+)'")


def read(lines: list[str]) -> Reading | None:
    conftests = [found[1] for line in lines if (found := _BROKEN_CONFTEST.match(line))]
    unloadable = Reading(len(conftests), tuple(conftests), partial=True) if conftests else None
    return combine([*map(_read_session, _sessions(lines)), unloadable])


def _sessions(lines: list[str]) -> Iterator[list[str]]:
    """Each session's lines, up to its closing line. Tests may print such lines, or whole sessions, too."""
    last = max((place for place, line in enumerate(lines) if _CLOSING.match(line)), default=-1)
    session: list[str] = []
    captured = nested = False
    for place, line in enumerate(lines[: last + 1]):
        if nested and place != last:
            nested = not _CLOSING.match(line)
            continue
        session.append(line)
        if _START.match(line):
            nested, session = (True, session) if captured else (False, [])
        elif _CLOSING.match(line):
            if place == last or (not captured and _is_borne_out(session)):
                yield session
                session = []
        elif _SECTION.match(line) or _CAPTURED.match(line):
            captured = bool(_CAPTURED.match(line))


def _is_borne_out(session: list[str]) -> bool:
    """A closing line that reports failures follows a section about them; any other follows the progress."""
    if _errors(_counts(session[-1])):
        return any(re.match(r"=+ (FAILURES|ERRORS|short test summary info) =+$", line) for line in session)
    return session[-1].startswith("=") or any(line.endswith("[100%]") for line in session)


def _read_session(session: list[str]) -> Reading:
    counts = _counts(session[-1])
    errors = _errors(counts)
    failing = _names(session) if errors else ()
    skipped = sum(counts.get(word, 0) for word in ("skipped", "xfailed", "deselected"))
    return Reading(
        errors=errors,
        failing=failing,
        partial=any(_STOPPED.match(line) for line in session) or not all("::" in n for n in _listed(session)),
        tests=errors + skipped + counts.get("passed", 0) + counts.get("xpassed", 0),
        skipped=skipped,
    )


def _counts(closing: str) -> dict[str, int]:
    return {
        word: int(number) for number, word in re.findall(r"(\d+) ([a-z]+)", closing.rpartition(" in ")[0])
    }


def _errors(counts: dict[str, int]) -> int:
    return sum(counts.get(word, 0) for word in ("failed", "error", "errors"))


def _names(session: list[str]) -> tuple[str, ...]:
    """With the short summary turned off, the headlines of the tracebacks still name the tests."""
    return _listed(session) or tuple(found[1] for line in session if (found := _HEADLINE.match(line)))


def _listed(session: list[str]) -> tuple[str, ...]:
    starts = [place for place, line in enumerate(session) if "= short test summary info =" in line]
    entries = [found[1] for line in session[starts[-1] :] if (found := _NAMED.match(line))] if starts else []
    return tuple(map(_node_id, entries))


def _node_id(entry: str) -> str:
    """What precedes " - message". A parameter in brackets may hold " - " too."""
    heads = [entry[: dash.start()] for dash in re.finditer(" - |$", entry)]
    balanced = (head for head in heads if head.count("[") <= head.count("]"))
    return next(balanced, None) or next((head for head in heads if head.endswith("]")), heads[0])
