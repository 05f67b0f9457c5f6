"""A run held for writing, by its runner or by a command."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.agents.catalog import unsupported_keys
from ralph_tui.brief import source
from ralph_tui.brief.model import Brief
from ralph_tui.config import settings
from ralph_tui.evidence import work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.guard import from_brief, sandbox
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, ledger, store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import WORKING, Checkpoint, CheckpointKind, Point, Size, State
from ralph_tui.runner.decide import Now
from ralph_tui.runner.output import RawOutput
from ralph_tui.signals.boundaries import WARN_FROM
from ralph_tui.signals.kinds import Response
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import fingerprint, write_atomically
from ralph_tui.system.text import listing, one_line
from ralph_tui.workspace import changes, checkpoints, commits, worktrees
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.snapshots import LARGEST_FILE, Snapshots


class Clock:
    """Working time. Monotonic, so a changed system clock or a sleeping laptop spends none."""

    def __init__(self, worked: float) -> None:
        self._worked = worked
        self._since: float | None = None

    def __call__(self) -> float:
        return self._worked + (0 if self._since is None else time.monotonic() - self._since)

    def add(self, seconds: float) -> None:
        self._worked += max(seconds, 0)

    def run(self, running: bool) -> None:
        self._worked, self._since = self(), time.monotonic() if running else None


class Run:
    def __init__(self, journal: store.Journal) -> None:
        self.journal = journal
        self.folder = journal.folder
        self.state = journal.state
        self.workdir = Path(self.state.origin.workdir)
        self.clock = Clock(self.state.worked)
        self.secrets = Secrets(os.environ)
        self.on_event: Callable[[ev.Event], None] | None = None
        self.for_the_agent: list[str] = []
        """What the runner has to say within the current iteration."""
        self._daily_budget: float | None = None
        self._config_seen: object = None
        self._known_too_large: set[bytes] = set()
        self.as_of: float | None = None
        """In a replay, the time of the commit that is being judged."""

    @cached_property
    def whole_brief(self) -> Brief:
        return source.load(self.folder.brief).resolve()

    @cached_property
    def brief(self) -> Brief:
        """What holds in the current phase."""
        return self.whole_brief.in_phase(self.state.phase_number)

    @cached_property
    def git(self) -> Git:
        return Git.at_top(self.workdir)

    @cached_property
    def snapshots(self) -> Snapshots:
        return Snapshots(
            self.git, self.folder.git, always=[os.fsencode(path) for path in self.brief.own_files]
        )

    @cached_property
    def raw_output(self) -> RawOutput:
        words = "The run's raw output has reached its limit; from here on the oldest is removed."
        return RawOutput(self.folder.output(0, "").parent, lambda: self.note(words))

    def record(self, event: ev.Event) -> None:
        event.worked = round(self.clock(), 3)
        event.time = self.as_of or event.time
        self.journal.append(event := self._masked(event))
        if isinstance(event, ev.Spent):
            ledger.enter(self.state)
        if isinstance(event, ev.BriefChanged | ev.PhaseEnded | ev.Restored):
            for outdated in ("whole_brief", "brief", "snapshots"):
                self.__dict__.pop(outdated, None)
            self.write_policy()
        if self.on_event:
            self.on_event(event)

    def note(self, text: str) -> None:
        self.record(ev.Noted(text))

    def debug(self, text: str) -> None:
        if self.brief.log_level == "debug":
            self.record(ev.Noted(text, debug=True))

    def enter(self, state: State, reason: str | None = None, until: float | None = None) -> None:
        self.clock.run(state in WORKING)
        self.record(ev.StateChanged(state, reason, until))

    def clear_flags(self, but: Collection[str] = ()) -> None:
        for kind in [kind for kind in self.state.active if kind not in but]:
            self.record(ev.FlagCleared(kind))

    def read_inbox(self) -> None:
        for event in inbox.collect(self.folder):
            self.record(event)

    def now(self) -> Now:
        return Now(self.clock(), time.time(), self.dollars_left_today())

    def dollars_left_today(self) -> float | None:
        """Read afresh, so a changed daily_budget applies to live runs. A broken config changes nothing."""
        if (seen := fingerprint(folders.config_file())) != self._config_seen:
            self._config_seen = seen
            with suppress(InputError):
                self._daily_budget = settings.load().daily_budget
        reports_cost = "budget" not in unsupported_keys(self.brief.agent)
        return self._daily_budget - (ledger.today() or 0) if self._daily_budget and reports_cost else None

    def responses(self, kind: str) -> tuple[Response, ...]:
        again = (
            kind == "out-of-scope"
            and kind not in self.brief.respond
            and self.state.breaches[kind] >= WARN_FROM
        )
        return (*self.brief.responses(kind), "pause") if again else self.brief.responses(kind)

    def calls_for_a_halt(self, kind: str) -> bool:
        return not {"pause", "stop", "rewind"}.isdisjoint(self.responses(kind))

    def write_policy(self) -> None:
        write_atomically(self.folder.policy, self.policy(self.brief).dumps())

    def confined(self, command: list[str], own_places: Callable[[], sandbox.Places] = dict) -> list[str]:
        if not self.brief.sandbox:
            return command
        origin = self.state.origin
        places = sandbox.places(
            self.policy(self.brief),
            worktrees.places_for_git(self.git, origin.branch, origin.in_place) | own_places(),
        )
        return [*sandbox.prefix(places), *command]

    def measure(self, tree: str) -> Point:
        return work.measure(self.git, tree, self.state, self.brief)

    def is_work(self, change: changes.Change) -> bool:
        kind = Classifier(self.brief).kind(change.path, change.is_binary)
        return kind is Kind.WORK and change.path not in self.state.check_created

    def commit(self, point: Point, summary: str) -> None:
        """Failing to commit is said, but ends nothing: a checkpoint has the work."""
        origin = self.state.origin
        own_paths = {*self.state.touched, *point.changed, *point.also_changed}
        if self.brief.push:
            own_paths.discard(self.brief.work_log)
        try:
            if origin.branch and not origin.in_place and commits.return_to_branch(self.git, origin.branch):
                self.note(
                    f"The agent had left {origin.branch}. That branch now has its work, and is checked out."
                )
            if self.brief.commits:
                message = f"{self.state.name}: iteration {self.state.iteration}\n\n{summary}"
                commits.commit_leftovers(self.git, own_paths, message)
        except GitError as error:
            self.note(f"The work is checkpointed, but could not be committed. {error}")

    def checkpoint(
        self, kind: CheckpointKind, tree: str, size: Size, phase: int | None = None, head: str | None = None
    ) -> Checkpoint:
        earlier = self.state.checkpoints
        changed = changes.names(self.git, earlier[-1].id, tree) if earlier else ()
        saved = checkpoints.save(
            self.snapshots,
            tree,
            (head, self.git.branch()) if head else self.git.position(),
            run_id=self.folder.id,
            iteration=self.state.iteration,
            kind=kind,
            size=size,
            changed=changed,
            summary=one_line(self.state.answer),
            phase=self.state.phase_number if phase is None else phase,
            start=self.state.shifted_start,
        )
        self.record(ev.Checkpointed(saved))
        if left_out := sorted(map(changes.readable, self.snapshots.too_large - self._known_too_large)):
            self._known_too_large |= self.snapshots.too_large
            self.note(
                f"No checkpoint holds {listing(left_out)}: over {LARGEST_FILE // 10**6} MB. Copy it yourself."
            )
        return saved

    def clear_git_lock(self) -> None:
        # In the user's own checkout the lock may be the user's.
        if not self.state.origin.in_place:
            with suppress(GitError, NotADirectoryError):
                worktrees.remove_stale_locks(self.git, self.state.origin.branch)

    def policy(self, brief: Brief) -> Policy:
        return from_brief.policy(brief, self.workdir, Path(self.state.origin.repo))

    def _masked(self, event: ev.Event) -> ev.Event:
        """Only words are masked. A path that happened to hold a secret's value must stay a path."""
        if isinstance(event, ev.FlagRaised | ev.FlagUpdated):
            return replace(event, flag=replace(event.flag, evidence=self.secrets.mask(event.flag.evidence)))
        words = {
            name: getattr(event, name, None)
            for name in ("text", "reason", "because", "target", "detail", "note")
        }
        return replace(event, **{name: self.secrets.mask(text) for name, text in words.items() if text})


@contextmanager
def holding(folder: RunFolder, timeout: float = 5) -> Iterator[Run]:
    with store.writing(folder, timeout) as journal:
        yield Run(journal)
