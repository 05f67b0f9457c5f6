"""Commit subjects that a person would keep."""

import posixpath
import re
from collections.abc import Sequence

from ralph_tui.system.markdown import outside_fences
from ralph_tui.system.text import listing, one_line, slug
from ralph_tui.workspace.changes import ABSENT, Change

_LONGEST = 72
_VERBS = """
    add change clean convert correct create delete document extend extract fix handle implement improve
    introduce merge migrate move port refactor remove rename repair replace resolve restore simplify
    support update
"""
_IMPERATIVE = {verb.removesuffix("e").replace("ify", "ifi") + "ed": verb for verb in _VERBS.split()}
_IMPERATIVE |= {"wrote": "write", "rewrote": "rewrite", "made": "make", "built": "build"}
# What a prompt or a bug report says before it comes to the task.
_PREAMBLE = re.compile(
    r"(?i)(you(?:'re| are| will)|read|study|look at|familiari[sz]e|important|note|context|instructions?"
    r"|prompt|overview|your (?:task|job|goal)$|hello|hi|hey|dear|thanks?|first of all|sorry)\b"
    r"|你是|先?阅读"
)
_LEAD = re.compile(
    r"(?i)^(?:please|(?:your|the) (?:task|job|goal) is to|(?:task|goal|issue|bug(?: report)?):"
    r"|i (?:want|need) you to)\s+"
)


def of_iteration(task: str | None, answer: str, work: Sequence[Change], paths: Sequence[str]) -> str:
    """Return an iteration's subject: its finished task, or what the agent says it did, or else its files."""
    for sentence in [] if task or not work else _sentences(answer)[:6]:
        found = re.match(r"(?:I(?:'ve| have)? )?(\w+) (.+)", sentence)
        if found and found[1].lower() in _IMPERATIVE:
            # The rest of such a sentence is often a claim, such as "and all tests pass".
            return _fitted(f"{_IMPERATIVE[found[1].lower()]} {re.split(r',? (?:and|so) ', found[2])[0]}")
    if task and (sentences := _sentences(task)):
        return _fitted(sentences[0])
    return of_files(work) if work else _fitted(f"Update {_named(paths)}")


def of_answer(answer: str) -> str:
    """Return the first sentence of an agent's answer that says more than that it is finished."""
    sentences = _sentences(answer)
    telling = (each for each in sentences if len(each.split()) > 2 or not each.isascii())
    return one_line(next(telling, sentences[0] if sentences else ""), 140)


def of_goal(goal: str) -> str | None:
    """Return a subject made from the goal's first sentence that says what to do."""
    telling = instructions(goal)
    # A heading of a word or two, such as the project's name, says too little.
    chosen = next((s for s in telling if len(s.split()) > 2 or not s.isascii()), next(iter(telling), None))
    return chosen and _fitted(chosen)


def instructions(goal: str) -> list[str]:
    """Return the sentences of a goal, without those that only lead up to the task."""
    sentences = (_LEAD.sub("", sentence) for sentence in _sentences(goal))
    return [sentence for sentence in sentences if not _PREAMBLE.match(sentence)]


def of_files(work: Sequence[Change]) -> str:
    verbs = {"Add" if c.before == ABSENT else "Remove" if c.after == ABSENT else "Update" for c in work}
    return _fitted(f"{verbs.pop() if len(verbs) == 1 else 'Update'} {_named([c.path for c in work])}")


def is_of_files(subject: str) -> bool:
    return re.match(r"(?:Add|Remove|Update) (?:\d+ files|\S+\.\w+(?:,| and |$))", subject) is not None


def name_for(goal: str, otherwise: str) -> str:
    """Return a name for a run or a file, made from the first words that say what to do."""
    return slug(" ".join(" ".join(instructions(goal)).split()[:4]), otherwise=otherwise)


def _named(paths: Sequence[str]) -> str:
    for names in (paths, list(dict.fromkeys(map(posixpath.basename, paths)))):
        if len(paths) <= 3 and len(listing(names)) <= _LONGEST - 7:
            return listing(names) or "nothing"
    folder = posixpath.commonpath(paths)
    return f"{len(paths)} files" + (f" in {folder}/" if folder else "")


def _sentences(text: str) -> list[str]:
    """Return the sentences of a text without their Markdown. A sentence may be wrapped over several lines."""
    prose = re.sub(r"(?s)<(promise|blocked|!--).*?(</\1>|-->)|(?m:^…$)", "", outside_fences(text[:20_000]))
    prose = re.sub(r"(?m)^(#.*)$", r"\1\n", prose)
    prose = re.sub(r"\[([^\]]+)\]\([^)]*\)", r"\1", re.sub(r"\*\*|`", "", prose))
    parts = re.split(r"(?<=[.!?])(?<!/\.\.\.)\s+|[。！？]|\n\s*\n|\n(?=\s*(?:[-*+#>]|\d+\w?[.)]))", prose)
    bare = (re.sub(r"^(?:[\s#>*+-]|\[[ x]\]|\d+\w?[.)](?= |$))+", "", part) for part in parts)
    lines = (one_line(part, 400) for part in bare)
    # In Go, `./...` means all packages.
    return list(filter(None, (line if line.endswith("/...") else line.rstrip(".!?:： ") for line in lines)))


def _fitted(sentence: str) -> str:
    """Cut a long sentence at the end of a clause, or else of a word, and capitalise its first word."""
    if len(sentence) > _LONGEST:
        start = sentence[: _LONGEST + 1]
        ends = re.finditer(
            r"[,;:，；]| \(| [-–—] | (?:and|so|until|by|without|while|using|which|that|with) ", start
        )
        end = max((found.start() for found in ends if found.start() >= 20), default=start.rfind(" "))
        sentence = sentence[: end if end > 0 else _LONGEST].rstrip(",;:")
    is_word = sentence.partition(" ")[0].isalpha()
    return sentence[:1].upper() + sentence[1:] if is_word else sentence
