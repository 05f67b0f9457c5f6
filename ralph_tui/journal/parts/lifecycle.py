"""Whether a run is live, what it has been asked to do, and what became of its work."""

import math

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Command, CommitId, Delivery, Limits, Outcome, Pane, Review, State


class Lifecycle(Struct):
    name: str = ""
    limits: Limits = Limits()
    state: State = "starting"
    outcome: Outcome | None = None
    reason: str | None = None
    waiting_until: float | None = None
    asked: Command | None = None
    """What the user has asked for and not taken back."""
    asked_because: str | None = None
    needs_setup: bool = True
    last_setup: ev.SetUp | None = None
    own_periods: list[list[float]] = []
    """The periods in which the run was setting up or checking, when nobody else was to write its files."""
    runner_pid: int | None = None
    pane: Pane | None = None
    sandbox: str | None = None
    launches: int = 0
    worked: float = 0
    """Seconds of working time, as of `worked_at`."""
    worked_at: float = 0
    updated_at: float = 0

    def on_confined(self, event: ev.Confined) -> None:
        self.sandbox = event.sandbox

    def on_launched(self, event: ev.Launched) -> None:
        self.runner_pid, self.pane, self.launches = event.pid, event.pane, self.launches + 1

    def on_resumed(self, event: ev.Resumed) -> None:
        self.state, self.outcome, self.reason, self.worked_at = "starting", None, None, event.time

    def on_state_changed(self, event: ev.StateChanged) -> None:
        self.state, self.reason, self.waiting_until = event.state, event.reason, event.until
        self._note_period(event.time)

    def on_set_up(self, event: ev.SetUp) -> None:
        self.last_setup, self.needs_setup = event, event.reason is not None

    def on_asked(self, event: ev.Asked) -> None:
        if self.state != "ended" and self.asked not in ("kill", "halt"):
            self.asked = None if event.request == "resume" else event.request
            self.asked_because = event.because

    def on_brief_changed(self, event: ev.BriefChanged) -> None:
        self.name, self.limits = event.name, event.limits

    def on_judged(self, event: ev.Judged) -> None:
        # The first release did not record a setup. Its first check showed that there had been one.
        if self.last_setup is None and self.state != "ended" and not event.point.conflicts:
            self.needs_setup = False

    def on_files_replaced(self, event: ev.WorktreeRemade | ev.UpdatePrepared | ev.Forked) -> None:
        # After an update the project may need other packages.
        self.needs_setup = True

    def on_ended(self, event: ev.Ended) -> None:
        self.state, self.outcome, self.reason = "ended", event.outcome, event.reason
        self.asked = self.runner_pid = None
        self._note_period(event.time)

    def _note_period(self, time: float) -> None:
        is_open = bool(self.own_periods) and self.own_periods[-1][1] == math.inf
        if self.state in ("starting", "checking"):
            self.own_periods += [] if is_open else [[time, math.inf]]
        elif is_open:
            self.own_periods[-1][1] = time


class Landing(Struct):
    review: Review | None = None
    accepts: list[ev.Reviewed] = []
    """Each time that the run's work was brought into the user's repository, and not taken back."""
    deliveries: list[Delivery] = []
    """Every accept, even one that was taken back, and every push for a pull request."""
    pushes: list[ev.Published] = []
    forked: ev.Forked | None = None
    taken_over_by: str | None = None
    reports: dict[str, str] = {}
    """The reports that were copied to the checkout, with their digests."""
    joined_plan: CommitId | None = None
    """The commit that the run's work became on the tip of its plan."""
    began_from: CommitId | None = None
    """The checkpoint that this run took over from the run that it waited for."""

    @property
    def published(self) -> ev.Published | None:
        return self.pushes[-1] if self.pushes else None

    def on_reviewed(self, event: ev.Reviewed) -> None:
        self.review = event.verdict
        if event.verdict == "accepted":
            self.accepts.append(event)
            self.deliveries.append(delivery_of(event))

    def on_forked(self, event: ev.Forked) -> None:
        self.forked = event

    def on_taken_over(self, event: ev.TakenOver) -> None:
        self.taken_over_by = event.by

    def on_accept_undone(self, event: ev.AcceptUndone) -> None:
        while self.accepts and not (undone := self.accepts.pop()).tree and not undone.commit:
            pass  # Accepts that brought nothing are dropped on the way.
        self.review = self.review if self.review == "rejected" else None

    def on_published(self, event: ev.Published) -> None:
        self.pushes.append(event)
        if event.delivery and event.delivery not in self.deliveries:
            self.deliveries.append(event.delivery)

    def on_merged(self, event: ev.PullRequestMerged) -> None:
        if self.published and (pushed := self.published.delivery):
            self.deliveries.append(replace(pushed, commit=event.commit, time=event.time))

    def on_reopened(self, event: ev.Resumed | ev.Restored | ev.WorktreeRemade) -> None:
        self.review = None

    def on_reported(self, event: ev.Reported) -> None:
        self.reports |= event.files

    def on_joined_plan(self, event: ev.JoinedPlan) -> None:
        self.joined_plan = event.commit

    def on_began_after(self, event: ev.BeganAfter) -> None:
        self.began_from = event.checkpoint


def delivery_of(accept: ev.Reviewed) -> Delivery:
    names = ("landed", "commit", "before", "tree", "is_partial", "time")
    return Delivery(
        checkpoint=CommitId(str(accept.checkpoint)), **{name: getattr(accept, name) for name in names}
    )
