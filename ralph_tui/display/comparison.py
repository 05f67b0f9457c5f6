"""Runs side by side."""

from collections.abc import Sequence

from ralph_tui.display import course, health, proofs
from ralph_tui.display.facts import facts_of
from ralph_tui.journal.summary import Summary


def facts(run: Summary) -> dict[str, str]:
    known = facts_of(run)
    found = {
        "agent": run.agent,
        "model": run.model,
        "outcome": str(health.health(run)) if run.outcome else health.state_word(run),
        "proof": ", ".join(f"{proofs.sign(proof)} {proofs.name(proof)}" for proof in proofs.of(run)),
        "errors": course.errors(run),
        "metric": known.metric,
        "diff": known.changed,
        "iterations": str(run.iterations_used),
        "time": known.time,
        "cost": known.dollars,
        "flags": ", ".join(flag.kind for flag in run.active_flags),
    }
    return {label: str(value or health.UNKNOWN) for label, value in found.items()}


def relatives(run: Summary, runs: Sequence[Summary]) -> list[Summary]:
    """Return the run, what it was forked from, and all forks of those. The oldest comes first."""
    parents = {each.id.rpartition(":")[2]: each.forked_from for each in runs if each.host == run.host}

    def first_ancestor(of: Summary) -> str:
        name = of.id.rpartition(":")[2]
        while parent := parents.get(name):
            name = parent
        return name

    own = (each for each in runs if each.host == run.host and first_ancestor(each) == first_ancestor(run))
    return sorted(own, key=lambda each: each.created_at)
