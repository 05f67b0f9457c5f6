"""The message of a commit that lands a run's work. It claims only what is true of that commit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.display import proofs
from ralph_tui.display.phrases import check_words
from ralph_tui.evidence import subjects
from ralph_tui.fleet.landing import committing, history
from ralph_tui.fleet.landing.proof import Tried, objections_to
from ralph_tui.fleet.landing.selection import Selection
from ralph_tui.journal.records import COMPLETE, FINISHED, Checkpoint
from ralph_tui.journal.state import RunState
from ralph_tui.system.text import listing, one_line
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git

_BY_THE_LOOP = re.compile(r"(?m)^(?:Iteration \d+ of the loop|A task of the plan) \S+\.$")
_CLOSES = re.compile(
    r"(?i)\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?):? +(?:issue +)?((?:[\w.-]+/[\w.-]+)?#\d+)\b"
)
_MOST_LISTED = 20


class Wording(NamedTuple):
    subject: str
    body: str = ""
    closes: tuple[str, ...] = ()
    """Lines such as `Fixes #12`."""


class Material(NamedTuple):
    """What a message describes."""

    state: RunState
    goal: str
    files: Sequence[Change]
    messages: Sequence[str]
    """The messages of the commits that the new commit is made from, oldest first."""
    is_partial: bool = False
    is_follow_up: bool = False


def messages_of(
    git: Git, state: RunState, brief: Brief, target: Checkpoint, head: str | None, pushed: str | None = None
) -> list[str]:
    """Return the messages of the run's own commits that neither `head` nor a `pushed` checkpoint has.

    A commit that changes only the work log or the notes is left out.
    """
    if not (target.head and (commits := committing.still_to_land(git, state, target, head))):
        return []
    ends = (f"^{end}" for end in (head, pushed) if end)
    own_line = set(
        git.text("rev-list", "--first-parent", "--ignore-missing", target.head, *ends, "--").split()
    )
    own = [commit for commit in commits if commit in own_line][-_MOST_LISTED:]
    log = ("log", "--no-walk=unsorted", "--no-show-signature", "--format=%B", "-z")
    work = (".", *(f":(exclude,literal){path}" for path in brief.private_files))
    entries = git.fields(*log, *own, "--", *work) if own else []
    return [entry.decode(errors="replace").strip() for entry in entries]


def is_follow_up(git: Git, state: RunState, head: str | None) -> bool:
    """Tell whether the branch has all that the run had done at some earlier time."""
    standing = history.latest_in(git, state, head)
    return standing is not None and not standing.is_partial


def wording(work: Material) -> Wording:
    """Choose a commit's subject and body, and the issues that it closes.

    The agent's own commit messages are preferred to the goal. A follow-up is not named after the goal again.
    """
    state, body = work.state, ""
    by_the_agent = [text for text in work.messages if text and not _BY_THE_LOOP.search(text)]
    subject = subjects.of_goal(work.goal) or (subjects.of_files(work.files) if work.files else state.name)
    if by_the_agent and not work.is_partial:
        subject, _, body = by_the_agent[0].partition("\n")
        others = "\n".join("- " + text.partition("\n")[0] for text in by_the_agent[1:])
        body = "\n\n".join(filter(None, [body.strip(), others]))
    elif work.is_follow_up and work.messages and not work.is_partial:
        said = [
            text.partition("\n")[0]
            for text in work.messages
            if not subjects.is_of_files(text.partition("\n")[0])
        ]
        subject = said[-1] if said else subjects.of_files(work.files)
    if state.lifecycle.outcome not in COMPLETE or work.is_partial:
        return Wording(f"Partial: {one_line(subject, 200)}", body)
    issues = dict.fromkeys(_CLOSES.findall("\n".join([work.goal, *by_the_agent])))
    return Wording(one_line(subject, 200), body, tuple(f"Fixes {issue}" for issue in issues))


def write(
    selection: Selection, words: Wording, is_partial: bool, tried: Tried, is_pushed: bool = False
) -> str:
    run, outcome = selection.run, selection.run.state.lifecycle.outcome
    source = history.mark_of(run.folder.id, selection.target.id) if is_pushed else run.folder.id
    origin = f"{'Part of the work of' if is_partial else 'From'} the loop {source}"
    lines = [f"{origin}." if outcome in FINISHED else f"{origin}, which did not finish ({outcome})."]
    if tried.check:
        lines.append(f"The check {check_words(tried.check)} on this commit.")
    elif run.brief.check:
        lines.append("This commit has not been checked.")
    if tried.proofs:
        lines.append(f"It has passed {listing([f'the {proofs.name(proof)}' for proof in tried.proofs], 9)}.")
    lines += filter(None, [objections_to(run, selection.target)])
    closes = [
        line
        for line in words.closes
        if not re.search(rf"{re.escape(line.split()[1])}\b", f"{words.subject} {words.body}")
    ]
    parts = [words.subject, words.body, "\n".join(lines), "\n".join(closes)]
    return run.log.secrets.mask("\n\n".join(filter(None, parts)))
