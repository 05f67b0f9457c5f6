"""A run's facts in words. `status`, the report, the review, `compare` and a pull request use them."""

from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display import health, proofs
from ralph_tui.display.phrases import agent_words, agents_words, left_out_words, size_words
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing


class Facts(NamedTuple):
    """A run's facts in words. Each is empty if the run has no such fact."""

    agent: str
    iterations: str
    time: str
    dollars: str
    tokens: str
    changed: str
    tasks: str
    metric: str
    verified_by: str
    look_at: str
    unchecked: str
    """Since when the check has not seen the files."""
    left_out: str
    review: str

    @property
    def cost(self) -> str:
        return ", ".join(filter(None, [self.dollars, self.tokens]))


def work_by(run: Summary, points: Sequence[Point]) -> str:
    """Say which agents did the work. A plan's points are landings, so there the agents are only named."""
    if not run.kind.has_tasks:
        return agents_words(points)
    return listing(list(dict.fromkeys(agent_words(p.agent, p.model) for p in points if p.agent)))


def facts_of(run: Summary) -> Facts:
    review = run.review or ("awaited" if run.awaits_review else "")
    return Facts(
        agent=agent_words(run.agent, run.model) or "",
        iterations=health.iterations(run),
        time=health.working_time(run) if run.kind.has_clock else "",
        dollars="" if run.cost_usd is None else health.cost_of(run),
        tokens=f"{run.tokens:,} tokens" if run.tokens else "",
        changed=size_words(run.size) if run.size else "",
        tasks=health.tasks(run) if run.current and run.current.tasks else "",
        metric="" if run.first_metric is None else health.metric(run),
        verified_by=proofs.verified_by(run) or "",
        look_at=listing([pointer.path for pointer in proofs.to_look_at(run)], 10),
        unchecked="" if run.is_judged else proofs.since(run),
        left_out=left_out_words(run.left_out),
        review="accepted in part" if run.partly_accepted else review,
    )
