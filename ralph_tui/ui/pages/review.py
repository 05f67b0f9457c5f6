"""The parts of the review: the queue, a run's summary, and its files as a tree."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from ralph_tui.display import course, health, plans, proofs
from ralph_tui.display.facts import facts_of
from ralph_tui.display.phrases import Tone, check_words, without_markup
from ralph_tui.fleet.views.diffs import Review
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.pages import diff
from ralph_tui.ui.pages.entries import Entry, Part, Prose, row
from ralph_tui.workspace.changes import Change

SUMMARY = "summary"


def queue(runs: Sequence[Summary]) -> list[Summary]:
    return sorted(
        (run for run in runs if run.awaits_review),
        key=lambda run: (not run.awaits_approval, health.trust(run), _group(run)),
    )


def _group(run: Summary) -> str:
    if run.awaits_approval:
        return "Planned"
    return (f"Verified by {proofs.verified_by(run)}", "Only claimed", "Unfinished")[health.trust(run)]


def queue_entries(runs: Sequence[Summary]) -> list[Entry]:
    entries: list[Entry] = []
    for group, members in groupby(runs, key=_group):
        entries.append(row((group, "quiet")))
        for run in members:
            verdict, repo = health.health(run), one_line(run.repo_name, 14)
            name: list[Part] = [(f"{verdict.sign} ", verdict.tone), (one_line(run.name, 40), "plain")]
            entries.append(row(*name, right=[(repo, "quiet")], key=run.id))
    return entries or [Entry("Nothing to review. A run appears here when it has ended.", "quiet")]


def summary(run: Summary, review: Review) -> list[Entry]:
    verdict, answer = health.health(run), review.record.last_answer
    ending = ", ".join(filter(None, [verdict.word, course.trouble(run)]))
    heading = f"{verdict.sign} {one_line(run.name, 40)}: {ending}"
    if run.awaits_approval and review.record.plan:
        return [Entry(heading, verdict.tone), Entry(run.reason or ""), Entry(""), Prose(review.record.plan)]
    entries = [
        Entry(heading, verdict.tone),
        *(Entry(words, "warn", label=" " if n else "decide") for n, words in enumerate(plans.decisions(run))),
        *_facts(replace(run, has_unjudged_work=review.record.run.has_unjudged_work), review.record.points),
    ]
    entries += [Entry(review.trouble, "warn")] if review.trouble else []
    entries += [] if review.files or review.trouble else [Entry("The run has changed nothing.", "quiet")]
    if run.children:
        lines = (
            Entry(f"{task.title} · {note}", tone, label=task.state) for task, note, tone in plans.lines(run)
        )
        entries += [Entry(""), Entry("What the agents say they did, and what proves it", "heading"), *lines]
    elif answer:
        entries += [
            Entry(""),
            Entry("The agent's last answer, which proves nothing", "heading"),
            Prose(answer),
        ]
    return entries


def _facts(run: Summary, points: Sequence[Point]) -> list[Entry]:
    entries = [Entry(run.reason)] if run.reason else []
    first, last = points[0].check if points else None, run.current and run.current.check
    if first and last:
        before = "?" if first.errors is None else first.errors
        words = "" if last.counted is not None and not last.excused else f"; it {check_words(last)}"
        tone: Tone = "good" if last.passed else "bad"
        entries.append(Entry(f"{before} → {health.errors(run)}{words}", tone, label="errors"))
    for index, proof in enumerate(proofs.of(run)):
        entries.append(
            Entry(proofs.line(proof), "good" if proof.passed else "bad", label=" " if index else "proof")
        )
    facts = facts_of(run)
    if facts.look_at:
        entries.append(Entry(facts.look_at, "warn", label="look at"))
    work = [facts.changed, count(run.iterations_used, "iteration"), facts.time, facts.dollars]
    entries.append(Entry(" · ".join(filter(None, work)), label="work"))
    entries.append(Entry(f"{run.host}:{run.repo}" if run.host else run.repo, label="in"))
    if facts.left_out:
        entries.append(Entry(facts.left_out, "warn", label="left out"))
    if run.partly_accepted:
        entries.append(Entry("A part has been accepted.", label="landed"))
    if run.pull_request:
        entries.append(Entry(run.pull_request, label="pull req"))
    if run.question and not run.children:
        entries.append(Entry(without_markup(run.question), "warn", label="it asks"))
    parked = {} if run.children else run.parked
    entries += [Entry(f"{task}. {reason}", "warn", label="parked") for task, reason in parked.items()]
    entries += [Entry(f"{flag.kind}: {flag.evidence}", "warn", label="▲ flag") for flag in run.active_flags]
    if over := list(dict.fromkeys(flag.kind for flag in run.flags if not flag.active)):
        entries.append(Entry(", ".join(over), label="earlier"))
    return entries


def in_tree_order(files: Sequence[Change], first: Collection[str] = ()) -> list[Change]:
    """Sort files for the tree: the paths in `first` lead, and in each folder, folders come before files."""

    def place(change: Change) -> list[tuple[bool, str]]:
        *folders, name = change.path.split("/")
        return [*((False, folder) for folder in folders), (True, name)]

    return sorted(files, key=lambda change: (change.path not in first, place(change)))


def tree(
    run: Summary,
    files: Sequence[Change],
    seen: Collection[str],
    closed: Collection[str],
    first: Collection[str] = (),
) -> list[Entry]:
    """Return the rows of the review's file tree.

    `files` are in tree order, `closed` holds the keys of folders, and `first` the paths to look at.
    """
    verdict = health.health(run)
    figure: Part = f"{verdict.sign} {course.figure(run)}".rstrip(), verdict.tone
    entries = [row(("Summary", "plain"), right=[figure], key=SUMMARY)]
    for change in (change for change in files if change.path in first):
        mark: Part = ("✔ ", "good") if change.path in seen else ("▲ ", "warn")
        entries.append(
            row(mark, (one_line(change.path), "plain"), right=diff.counts(change), key=f"file:{change.path}")
        )
    return [*entries, *_branch([change for change in files if change.path not in first], "", 0, seen, closed)]


def _branch(
    files: Sequence[Change], within: str, depth: int, seen: Collection[str], closed: Collection[str]
) -> Iterator[Entry]:
    for _, group in groupby(files, key=lambda change: change.path.removeprefix(within).partition("/")[:2]):
        same = list(group)
        # A folder that holds only one other folder shares its row.
        folder = posixpath.commonpath([posixpath.dirname(change.path) for change in same]) + "/"
        if len(folder) <= max(len(within), 1):
            is_seen, name = same[0].path in seen, one_line(same[0].path.removeprefix(within))
            parts: list[Part] = [("✔ " if is_seen else "  ", "good"), (name, "quiet" if is_seen else "plain")]
            yield row(*parts, right=diff.counts(same[0]), key=f"file:{same[0].path}", indent=depth)
            continue
        key, number = f"folder:{folder}", sum(change.path in seen for change in same)
        tally: Part = ("seen", "good") if number == len(same) else (f"{number}/{len(same)}", "quiet")
        name = one_line(folder.removeprefix(within))
        yield row((name, "heading"), right=[tally], key=key, is_open=key not in closed, indent=depth + 2)
        yield from () if key in closed else _branch(same, folder, depth + 1, seen, closed)
