"""What a list of runs needs of each. It is derived from the journal, and kept beside it for speed."""

import time
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.journal.records import (
    WORKING,
    Flag,
    Limits,
    Outcome,
    Pane,
    Point,
    Request,
    Review,
    Size,
    State,
    Watched,
)
from ralph_tui.system.text import last_line

if TYPE_CHECKING:
    from ralph_tui.journal.state import RunState

_TREND_LENGTH = 12
_MOST_FLAGS = 30


class Summary(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    host: str | None = None
    unreachable: str | None = None
    """Why this is only the last that was known of a run on another machine."""
    state: State
    outcome: Outcome | None = None
    reason: str | None = None
    review: Review | None = None
    asked: Request | None = None
    iteration: int = 0
    phase: int = 0
    repo: str = ""
    workdir: str = ""
    branch: str | None = None
    in_place: bool = False
    replay: bool = False
    reports: bool = False
    watched: Watched | None = None
    runner_pid: int | None = None
    pane: Pane | None = None
    limits: Limits = Limits()
    cost_usd: float | None = None
    tokens: int | None = None
    flags: tuple[Flag, ...] = ()
    lacks_flags: bool = False
    """It has had so many that only the active ones are here."""
    standing: Point | None = None
    size: Size | None = None
    """At the latest checkpoint, which may lie within an iteration."""
    task: str | None = None
    parked: dict[str, str] = {}
    error_trend: tuple[int | None, ...] = ()
    size_trend: tuple[int, ...] = ()
    failures: int = 0
    question: str | None = None
    paused_itself: bool = False
    waiting_until: float | None = None
    allowable: str | None = None
    can_undo: bool = False
    created_at: float = 0
    updated_at: float = 0
    worked: float = 0
    worked_at: float = 0
    journal_size: int = 0

    @property
    def is_live(self) -> bool:
        return self.state != "ended"

    @property
    def can_resume(self) -> bool:
        return (
            self.asked is not None or self.state == "ended" or (self.state == "waiting" and not self.watched)
        )

    @property
    def awaits_review(self) -> bool:
        leaves_work = bool(self.workdir) and not (self.replay or self.reports)
        return self.state == "ended" and self.review is None and leaves_work

    @property
    def active_flags(self) -> list[Flag]:
        """The most severe first, then the oldest, which is most often the cause of the others."""
        active = [flag for flag in self.flags if flag.active]
        return sorted(
            active, key=lambda flag: (("severe", "warn", "note").index(flag.severity), flag.iteration)
        )

    def working_time(self) -> float:
        return self.worked + (
            max(time.time() - self.worked_at, 0) if self.state in WORKING and not self.unreachable else 0
        )


def summarize(state: "RunState", journal_size: int = 0, every_flag: bool = True) -> Summary:
    lacks_flags = not every_flag and len(state.flags) > _MOST_FLAGS
    standing = state.standing
    origin, recent = state.origin, state.points[-_TREND_LENGTH:]
    closing_words = last_line(state.answer)
    return Summary(
        id=origin.id,
        name=state.name,
        state=state.state,
        outcome=state.outcome,
        reason=state.reason,
        review=state.review,
        asked=state.asked,
        iteration=state.iteration,
        repo=origin.repo,
        workdir=origin.workdir,
        branch=origin.branch,
        in_place=origin.in_place,
        replay=origin.replay,
        reports=origin.reports,
        watched=origin.watched,
        phase=state.phase_number,
        runner_pid=state.runner_pid,
        pane=state.pane,
        limits=state.limits,
        cost_usd=state.spent.cost_usd,
        tokens=state.spent.tokens,
        flags=tuple(state.active_flags if lacks_flags else state.flags),
        lacks_flags=lacks_flags,
        standing=standing and replace(standing, changed={}, also_changed=()),
        size=state.checkpoints[-1].size if state.checkpoints else None,
        task=state.task,
        parked=dict(state.parked),
        error_trend=tuple(point.errors for point in recent),
        size_trend=tuple(point.size.added + point.size.removed for point in recent),
        failures=state.failures,
        question=closing_words if closing_words.endswith(("?", "？")) else None,
        paused_itself=state.state == "paused" and state.asked_because is not None,
        waiting_until=state.waiting_until if state.state == "waiting" else None,
        allowable=state.allowable,
        can_undo=bool(state.last_restore or state.restoring)
        or (state.review == "rejected" and not origin.in_place),
        created_at=origin.time,
        updated_at=state.updated_at,
        worked=state.worked,
        worked_at=state.worked_at,
        journal_size=journal_size,
    )
