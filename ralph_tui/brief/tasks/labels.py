"""What people write in and under a task's line: its id, needs, priority, check and state."""

import math
import posixpath
import re
from collections.abc import Iterator, Sequence

from ralph_tui.brief.tasks.task import TaskState

MEDIUM = 2.0
PRIORITY_WORDS = {
    word: float(rank)
    for rank, words in enumerate(
        ("critical urgent highest blocker", "high must", "medium normal should", "low could", "lowest")
    )
    for word in words.split()
}
STATE_WORDS: dict[str, TaskState] = {
    **dict.fromkeys("true yes 1 done complete completed finished passed passing closed".split(), "done"),
    **dict.fromkeys(
        "cancelled canceled wontfix won't-fix won't-do wont-do dropped tombstone".split(), "cancelled"
    ),
    **dict.fromkeys("deferred postponed skipped on-hold icebox someday pinned".split(), "deferred"),
    "blocked": "blocked",
    "optional": "optional",
}

TASK_WORDS = (
    "task|tarea|tarefa|tasca|tâche|tache|aufgabe|taak|compito|attività|zadanie|úkol|uppgift|opgave|oppgave|tehtävä"
    "|görev|tugas|nhiệm vụ|задача|задание|завдання|任务|任務|タスク|작업|태스크"
)
"""The word for a task in many languages, as a pattern."""

_NUMBER = r"\d{1,6}(?:\.\d{1,6}){0,5}[a-z]?"
_CODE = rf"(?!P\d\b)(?:[A-Z]{{1,10}}(?:[-_][A-Z]{{1,10}}){{0,3}}[-_.]?|t){_NUMBER}"
_NOUN = rf"(?i:{TASK_WORDS}|step|iteration|(?:user )?story)s?(?: |(?<![a-z]))#?"
_ID = re.compile(
    rf"(?:(?:{_NOUN})?\[?(?P<code>{_CODE})\]?|(?:{_NOUN}|#)(?P<counted>{_NUMBER})"
    rf"|(?P<number>(?=\d+[a-z]?[.):]){_NUMBER}))(?:：|(?:[.):]|(?= )|$)(?: ?[-–—:·])?(?: |$))"
)
_NEEDS = r"depends(?: on)?|dependenc(?:y|ies)|deps|blocked by|requires|needs|after|prerequisites?"
_NEEDS_IN_BRACKETS = re.compile(
    rf"[(\[;,] ?({_NEEDS})\b:? ?((?:[^()\[\]]|\([^()]{{0,200}}\)){{1,2000}})[)\]]", re.IGNORECASE
)
_NEEDS_LABEL_ALONE = re.compile(rf"_?(?:{_NEEDS})[:_]{{0,2}}", re.IGNORECASE)
_NEEDS_AS_LABEL = re.compile(
    rf"(?:^_?|[.,;|—–-] )(?:({_NEEDS}):|(depends on|blocked by) )(.{{1,2000}})", re.IGNORECASE
)
_MENTION = re.compile(
    rf"(?:{_NOUN}|#)?({_CODE}|{_NUMBER})(?:(?: ?(?:[-–]|\.\.) ?| to | through )({_CODE}|{_NUMBER}))?(?![\w-])"
)
_SEPARATOR = re.compile(rf"[,;&+/、]| and |(?<=\d) (?={_CODE}|#\d)")
_PARALLEL = re.compile(r"\[P\](?!\()|(?<!\S)\(P\)")
_PRIORITY = re.compile(r"(?:^_?|[(\[|] ?)(?i:priority): ?\W{0,3}(\w+)|[(\[](P\d)[)\]]|^(P\d)\b")
_CHECK_LABEL = re.compile(
    r"(?:^|(?<=[(\[])|(?<=[.;|—–-] ))[*_]{0,2}Check[*_]{0,2}:[*_]{0,2} *", re.IGNORECASE
)
_CHECK = re.compile(rf"{_CHECK_LABEL.pattern}(`+)(.+?)\1", re.IGNORECASE)
_CHECK_IN_BRACKETS = re.compile(rf"[(\[]{_CHECK.pattern}\.?[)\]]", re.IGNORECASE)
_TESTS = re.compile(r"[*_]{0,2}Tests?[*_]{0,2}:[*_]{0,2}(.*)", re.IGNORECASE)
_FINISHED = re.compile(r"✅|[(\[]\W{0,3}(?i:done|completed?)\W{0,3}[)\]]|\W(?:DONE|COMPLETED?)\W*$")
_STATUS = re.compile(r"_?status: ?\W{0,3}(\w+)", re.IGNORECASE)
_ASIDE = r"(optional|deferred|postponed|skipped|blocked)"
_ASIDE_IN_BRACKETS = rf"[(\[]{_ASIDE}(?: ?[-–—:,][^()\[\]]{{0,200}})?[)\]]"
_ASIDE_IN_TITLE = re.compile(
    rf"^\W{{0,3}}(?:{_ASIDE}(?::| [-–—] )|{_ASIDE_IN_BRACKETS})|{_ASIDE_IN_BRACKETS}[_.]{{0,2}}$",
    re.IGNORECASE,
)
_ASIDE_HEADING = re.compile(
    r"\W*(?:(?:phase |part )?\d[\d.]*\W+)?(?:(optional|nice[- ]to[- ]haves?|stretch)|(blocked)"
    r"|deferred|postponed|on hold|future|someday|icebox|out[- ]of[- ]scope|post-completion)"
    r"(?: (?:tasks?|items?|work|goals?|ideas?|features?|enhancements?|improvements?|extras?)){0,2}"
    r"(?: ?[^\w ].*)?",
    re.IGNORECASE,
)


def without_emphasis(line: str) -> str:
    return " ".join(line.replace("**", "").split()).strip(" *")


def name_of(line: str) -> str:
    """Return a task's name: its line without the marks that only order it."""

    def unless_ids(match: re.Match[str]) -> str:
        return "" if match[0][0] in "([" and _MENTION.match(match[2]) else match[0]

    bare = without_emphasis(
        _NEEDS_IN_BRACKETS.sub(unless_ids, _PARALLEL.sub("", _CHECK_IN_BRACKETS.sub("", line)))
    )
    return (bare.strip("_") if bare.startswith("_") else bare) or line


def split_id(name: str) -> tuple[str | None, str]:
    """Return the id that a name begins with, and the rest."""
    match = _ID.match(name)
    return (
        (match["code"] or match["counted"] or match["number"], name[match.end() :]) if match else (None, name)
    )


def normal_id(written: str) -> str:
    """Return the form of an id that is equal for T-001, T001 and t1."""
    return re.sub(r"(?<!\d)0+(?=\d)|[-_#]", "", written.casefold())


def is_parallel(line: str) -> bool:
    return _PARALLEL.search(line) is not None


def is_needs_label(line: str) -> bool:
    return _NEEDS_LABEL_ALONE.fullmatch(without_emphasis(line)) is not None


def mentions(lines: Sequence[str]) -> Iterator[tuple[str, str | None, bool]]:
    """Yield each need in the lines: its words, the end of a range, and whether it is surely a task."""
    for line in map(without_emphasis, lines):
        found = [(m[2], m[1].lower().startswith("depends")) for m in _NEEDS_IN_BRACKETS.finditer(line)]
        if not found and (label := _NEEDS_AS_LABEL.search(line)):
            found = [(label[3], False)]
        for words, is_sure in found:
            for piece in (piece.strip(" `_.[]\"'") for piece in _SEPARATOR.split(words)):
                match = _MENTION.match(piece)
                # “T4 for its schema” names a task, and “3 more servers” does not.
                if match and (not piece[0].isdigit() or piece[match.end() :][:2] in ("", " (")):
                    yield match[1], match[2], is_sure
                elif piece:
                    yield piece, None, False


def priority_in(lines: Sequence[str]) -> float | None:
    found = (match for line in lines if (match := _PRIORITY.search(without_emphasis(line))))
    return next((priority(match[1] or match[2] or match[3]) for match in found), None)


def priority(written: object) -> float | None:
    """Read a priority from a number, a number in quotes, `P0`, or a word."""
    word = re.split(r"[\s:(]|(?<=\w)[-_]", str(written).strip().lower(), maxsplit=1)[0]
    try:
        number = float(word.removeprefix("p"))
    except ValueError:
        return PRIORITY_WORDS.get(word)
    return number if math.isfinite(number) else None


def check_in(line: str) -> str | None:
    found = _CHECK.search(line)
    return found[2].strip() or None if found else None


def tests_in(line: str) -> list[str]:
    """Return the paths on a line that begins with `Tests:`. One with a space must be in backticks."""
    if not (found := _TESTS.match(line.lstrip("-+ \t"))):
        return []
    named = re.findall(r"`([^`]+)`", found[1]) or re.findall(r"[^\s,;]*[./][^\s,;]*\w", found[1])
    return [posixpath.normpath(path) for path in named if path.lower() != "none"]


def begins_with_a_check(line: str) -> bool:
    return _CHECK.match(line) is not None


def has_bare_check(line: str) -> bool:
    """Tell whether a line has the label of a check, but no command in backticks after it."""
    return bool(_CHECK_LABEL.search(line.lstrip("-*+ \t"))) and not check_in(line.lstrip("-*+ \t"))


def wording(text: str) -> list[str]:
    """Return what a task's text asks for, whichever of its boxes are ticked and however it is spaced."""
    return re.sub(r"\[.?\]", " ", text).split()


def is_step(title: str) -> bool:
    return without_emphasis(title).lower().startswith("step ")


def says_finished(title: str, lines: Sequence[str]) -> bool:
    """Tell whether words or a sign mark a heading as done. That counts only where there is no box to tick."""
    states = (
        STATE_WORDS.get(match[1].lower())
        for line in lines
        if (match := _STATUS.match(without_emphasis(line)))
    )
    return bool(_FINISHED.search(title)) or "done" in states


def aside_in(title: str, lines: Sequence[str]) -> TaskState | None:
    """Return the state in which a task's title, or a status under it, sets the task aside, if any."""
    marked = _ASIDE_IN_TITLE.search(title)
    words = [word for word in (marked.groups() if marked else ()) if word]
    words += [match[1] for line in lines if (match := _STATUS.match(without_emphasis(line)))]
    states = (STATE_WORDS.get(word.lower()) for word in words)
    return next((state for state in states if state and state != "done"), None)


def aside_under(heading: str) -> TaskState | None:
    if match := _ASIDE_HEADING.fullmatch(heading[:200]):
        return "optional" if match[1] else "blocked" if match[2] else "deferred"
    if heading.lower().endswith("(future)"):
        return "deferred"
    # spec-kit leaves this remark of its template above the tests that were asked for.
    return None if "only if tests requested" in heading else aside_in(heading, ())
