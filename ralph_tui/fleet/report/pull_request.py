"""The body of a pull request. An agent's text is set as code, so that it can link to or mention nothing."""

import re
from collections.abc import Sequence

from ralph_tui.display import health, plans, proofs
from ralph_tui.display.phrases import check_words, in_plain_words
from ralph_tui.fleet.report import words
from ralph_tui.fleet.report.entries import Entry
from ralph_tui.fleet.report.markdown import block, code, proof_item, text
from ralph_tui.journal.records import CheckResult
from ralph_tui.system.text import count, listing, one_line

_MOST_FLAGS = 20
_MOST_TASKS = 100


def body(entry: Entry, commands: Sequence[str], proven: CheckResult | None) -> str:
    """Return the body of a pull request, as Markdown.

    `proven` is the check's result on the exact commit that was pushed, if it passed there.
    """
    run, facts = entry.run, words.facts(entry)
    added, removed = sum(file.added for file in entry.files), sum(file.removed for file in entry.files)
    spent = (
        facts.get("Cost"),
        count(run.iterations_used, "iteration"),
        facts.get("Working time"),
        facts.get("Agent"),
    )
    rows = {
        plans.DECISIONS: "".join(f"\n  - {text(each)}" for each in plans.decisions(run)[:_MOST_TASKS]),
        "Outcome": f"{health.health(run).sign} {run.outcome}. {text(run.reason or '')}",
        "Proof": _proof(entry, commands, proven) + _other_proofs(entry),
        "Look at": ", ".join(code(pointer.path) for pointer in proofs.to_look_at(run)),
        "Tasks": text(facts.get("Tasks", "")),
        "Flags": _flags(entry),
        "Left out": run.left_out and code(listing(list(run.left_out), 10)),
        "Size": f"{count(len(entry.files), 'file')}, +{added} −{removed}",
        "Cost": text(" · ".join(filter(None, spent))),
    }
    parts = [*_account(entry), "\n".join(f"- **{label}:** {value}" for label, value in rows.items() if value)]
    if run.children:
        lines = (
            f"- {code(task.title)}: {task.state}, {text(note)}"
            for task, note, _ in plans.lines(run, with_commits=False)[:_MOST_TASKS]
        )
        parts.append("<details><summary>The tasks</summary>\n\n" + "\n".join(lines) + "\n\n</details>")
    if answer := re.sub(r"<promise>[^<]*</promise>", "", words.answer(entry)[1]).strip():
        parts.append(
            f"<details><summary>The agent's last answer</summary>\n\n{block(answer, 'text')}\n\n</details>"
        )
    return "\n\n".join([*parts, f"From the loop {code(run.id)}."])


def _account(entry: Entry) -> list[str]:
    """Return what the agent said each time that it finished. Its last answer may only be about a review."""
    if entry.record is None or entry.run.children:
        return []
    said = {saved.id: saved.summary for saved in entry.record.checkpoints}
    rounds = (
        in_plain_words(said.get(point.checkpoint, "")) for point in entry.record.points if point.claimed
    )
    lines = [f"- {text(each)}" for each in dict.fromkeys(rounds) if each][:_MOST_FLAGS]
    return ["In the agent's words:", "\n".join(lines), "What the loop saw:"] if lines else []


def _proof(entry: Entry, commands: Sequence[str], proven: CheckResult | None) -> str:
    last, named = entry.run.current and entry.run.current.check, code(one_line(" && ".join(commands), 300))
    if proven:
        first = entry.record and entry.record.baseline
        at_first = f" At the start it {'passed too' if first.passed else 'failed'}." if first else ""
        return f"{named} {check_words(proven)} on this commit.{at_first}"
    if last:
        return f"None for this commit. On the run's own files, the {last.judge} {check_words(last)}."
    return "No check has run" + ("." if proofs.of(entry.run) else ", so only the agent vouches for this.")


def _other_proofs(entry: Entry) -> str:
    items = [f"\n  {proof_item(proof)}" for proof in proofs.of(entry.run) if proof.kind != "check"]
    return f" On the run's own files:{''.join(items)}" if items else ""


def _flags(entry: Entry) -> str:
    flags = sorted(entry.run.flags, key=lambda flag: not flag.active)
    lines = [
        f"\n  - **{flag.kind}** ({words.flag_title(flag)}): {text(one_line(flag.evidence, 300))}"
        for flag in flags[:_MOST_FLAGS]
    ]
    of_tasks = [
        (task.id, task.result.flags) for task in entry.run.children if task.result and task.result.flags
    ]
    lines += (f"\n  - {code(task)} was flagged {listing(kinds)}" for task, kinds in of_tasks[:_MOST_FLAGS])
    total = len(flags) + sum(len(kinds) for _, kinds in of_tasks)
    return (
        f"{total} raised, {len(entry.run.active_flags) or 'none'} still up{''.join(lines)}"
        if total
        else "none"
    )
