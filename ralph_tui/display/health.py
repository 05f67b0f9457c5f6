"""A run in a few words, for the cockpit, `status` and notifications."""

import time
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from ralph_tui.display.phrases import Tone
from ralph_tui.journal.records import RESUMED_TOGETHER, CheckResult, Flag
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import rounded, span, time_or_date

UNKNOWN = "–"
AT_A_LIMIT = ("max-iterations", "timeout", "budget")


class Urgency(IntEnum):
    """How soon a run needs the user. Lists show runs in this order."""

    ASKING = auto()
    SEVERE = auto()
    WARNING = auto()
    PAUSED_ITSELF = auto()
    WAITING = auto()
    NO_PROGRESS = auto()
    WORKING = auto()
    READY = auto()
    UNFINISHED = auto()
    WAITING_ELSEWHERE = auto()
    ELSEWHERE = auto()
    CLOSED = auto()


class Trust(IntEnum):
    """Who vouches for a run's work. The values are indexes into the headings of the report and the review."""

    VERIFIED = 0
    CLAIMED = 1
    UNFINISHED = 2


class Health(NamedTuple):
    sign: str
    word: str
    tone: Tone
    urgency: Urgency

    def __str__(self) -> str:
        return f"{self.sign} {self.word}"


_OUTCOMES: dict[str | None, tuple[str, Tone]] = {
    "done": ("✔", "good"),
    "claimed": ("?", "warn"),
    "partial": ("◐", "warn"),
    "planned": ("✎", "good"),
    "replayed": ("↺", "quiet"),
    "stopped": ("■", "quiet"),
    "killed": ("■", "quiet"),
    "halted": ("■", "warn"),
    **dict.fromkeys(AT_A_LIMIT, ("◐", "warn")),
}
_SESSIONS = {
    "waiting": Health("?", "waits for you", "warn", Urgency.WAITING_ELSEWHERE),
    "working": Health("○", "working", "quiet", Urgency.ELSEWHERE),
    "idle": Health("◌", "idle", "quiet", Urgency.ELSEWHERE),
}


def health(run: Summary) -> Health:
    known = _last_known(run)
    return known._replace(tone="quiet") if run.unreachable else known


def warnings(run: Summary) -> list[Flag]:
    """Return the active flags that are more than notes, the most severe first."""
    return [flag for flag in run.active_flags if flag.severity != "note"]


def _last_known(run: Summary) -> Health:
    if run.session:
        return _SESSIONS[run.session.state]
    if run.joined_plan:
        return Health("✔", "landed", "good", Urgency.CLOSED)
    if run.taken_over_by:
        return Health("»", "started" if run.outcome == "planned" else "taken over", "quiet", Urgency.CLOSED)
    if run.needs_answer:
        cut_short = f"{run.outcome}, " if run.outcome in RESUMED_TOGETHER else ""
        return Health("?", f"{cut_short}asks you", "warn", Urgency.ASKING)
    if run.outcome:
        return _of_ended_run(run, run.outcome)
    if flags := warnings(run):
        if flags[0].severity == "severe":
            return Health("▲", flags[0].kind, "bad", Urgency.SEVERE)
        # Once the user has advised the agent, it is the agent's turn.
        is_answered = run.is_advised and not run.paused_itself
        return Health("▲", flags[0].kind, "warn", Urgency.NO_PROGRESS if is_answered else Urgency.WARNING)
    if run.kind.copies_reports and run.current and run.current.errors:
        return Health("▲", "reports FAIL", "warn", Urgency.WARNING)
    if run.paused_itself or (run.kind.has_tasks and run.state == "paused" and not run.asked):
        return Health("‖", "needs you", "warn", Urgency.PAUSED_ITSELF)
    return _of_quiet_run(run)


def _of_ended_run(run: Summary, outcome: str) -> Health:
    if run.is_advised and outcome in ("gave-up", "partial") and run.awaits_review:
        return Health("‖", "told, not resumed", "warn", Urgency.UNFINISHED)
    sign, tone = _OUTCOMES.get(outcome, ("✖", "bad"))
    is_ready = trust(run) is not Trust.UNFINISHED or outcome == "planned"
    to_review = Urgency.READY if is_ready else Urgency.UNFINISHED
    return Health(sign, outcome, tone, to_review if run.awaits_review else Urgency.CLOSED)


def _of_quiet_run(run: Summary) -> Health:
    if run.state == "waiting" and not run.kind.is_steered:
        is_a_session = run.watched and run.watched.session and not run.watched.plugin
        return Health("◌", "idle" if is_a_session else "stale", "quiet", Urgency.WAITING)
    if run.state == "waiting":
        is_long = run.waiting_until and run.waiting_until > time.time() + 60
        word = f"till {time_or_date(run.waiting_until or 0)}" if is_long else "waiting"
        return Health("◷", word, "quiet", Urgency.WAITING)
    if run.state == "paused":
        return Health("‖", "held", "quiet", Urgency.WAITING)
    if run.failures:
        return Health("○", "no progress", "plain", Urgency.NO_PROGRESS)
    before, now = (None, None, *run.error_trend)[-2:]
    has_more_errors = before is not None and now is not None and now > before
    if run.current and run.current.progress and not has_more_errors:
        return Health("●", "advancing", "good", Urgency.WORKING)
    return Health("○", "working", "quiet", Urgency.WORKING)


def needs_user(run: Summary) -> bool:
    return health(run).urgency <= Urgency.PAUSED_ITSELF


def has_decision(run: Summary) -> bool:
    """Tell whether the run needs the user, or has ended short of its goal and could go on."""
    is_short = run.outcome in (*AT_A_LIMIT, *RESUMED_TOGETHER, "gave-up", "failed", "partial")
    is_open = is_short and run.review is None and run.kind.is_steered and bool(run.workdir)
    return not run.unreachable and (needs_user(run) or is_open)


def is_news(run: Summary) -> bool:
    """Tell whether something has happened that the user did not ask for."""
    has_ended = run.kind.stands_alone and run.outcome not in (None, "stopped", "killed", "halted", "replayed")
    return needs_user(run) or has_ended


def worst_first(runs: Iterable[Summary]) -> list[Summary]:
    return sorted(runs, key=lambda run: (health(run).urgency, -run.created_at))


def state_word(run: Summary) -> str:
    if run.unreachable:
        return "offline"
    if run.state == "paused":
        return "frozen" if run.asked == "freeze" else "paused"
    if not run.kind.is_steered and run.state == "running" and not run.asked:
        return "watched"
    return {"pause": "pausing", "stop": "stopping"}.get(run.asked or "", run.review or run.state)


def iterations(run: Summary) -> str:
    """Return the iterations used and their limit, such as `3/50`. A plan's task has no limit of its own."""
    if run.session:
        return ""
    used, most = run.iterations_used, run.limits.max_iterations
    return f"{used}/{most}" if most and run.kind.stands_alone else str(used)


def phase(run: Summary) -> str:
    return f"{run.phase + 1} of {run.limits.phases}"


def retry(run: Summary) -> str:
    return "none" if run.limits.retry is None else str(run.limits.retry)


def errors(run: Summary) -> str:
    check = run.current and run.current.check
    if not check:
        return UNKNOWN
    return error_count(check)


def metric(run: Summary, arrow: str = " → ") -> str:
    """Return the metric at the start and now, such as `71 → 84`."""
    if run.first_metric is None:
        return UNKNOWN
    first, now = rounded(run.first_metric), "?" if run.metric is None else rounded(run.metric)
    return now if first == now else f"{first}{arrow}{now}"


def error_count(check: CheckResult | None) -> str:
    return "?" if check is None or check.errors is None else f"{'≥' if check.partial else ''}{check.errors}"


def trust(run: Summary) -> Trust:
    if run.outcome == "done" and run.is_judged:
        return Trust.VERIFIED
    if run.needs_answer:
        return Trust.UNFINISHED
    return Trust.CLAIMED if run.outcome in ("done", "claimed", "partial") else Trust.UNFINISHED


def diff(run: Summary) -> str:
    return f"+{run.size.added} −{run.size.removed}" if run.size else UNKNOWN


def tasks(run: Summary) -> str:
    listed = run.current and run.current.tasks
    if not listed:
        return UNKNOWN
    return f"{listed.done}/{listed.total}" if listed.total else "?"


def working_time(run: Summary) -> str:
    if not run.kind.has_clock:
        return UNKNOWN
    seconds = int(run.working_time())
    # In coarse steps while it runs, or an idle screen would be drawn anew each second.
    used = span(seconds - seconds % (10 if seconds < 60 else 60) if run.is_live else seconds)
    limit = run.is_live and run.kind.stands_alone and run.limits.duration_s
    return f"{used}/{span(limit)}" if limit else used


def cost(dollars: float | None) -> str:
    return UNKNOWN if dollars is None else f"${dollars:.2f}"


def cost_of(run: Summary) -> str:
    """Return the run's cost in dollars. An estimate has a tilde."""
    return f"~{cost(run.cost_usd)}" if run.cost_is_estimate else cost(run.cost_usd)


def cost_of_budget(run: Summary) -> str:
    """Return the run's cost and its budget, such as `$1.20/$5`.

    The result is empty if the run reports no cost and has no budget.
    """
    if run.limits.budget_usd is None or not run.kind.stands_alone:
        return "" if run.cost_usd is None else cost_of(run)
    return f"{cost_of(run) if run.cost_usd else cost(0)}/{cost(run.limits.budget_usd).removesuffix('.00')}"
