"""The runs of a plan's tasks: starting them, and passing on what the user says to the plan."""

import shutil
from contextlib import suppress

from msgspec.structs import replace

from ralph_tui.brief import stored_brief
from ralph_tui.brief.assignment import Assignment
from ralph_tui.brief.source import BriefSource
from ralph_tui.display.phrases import check_sentence
from ralph_tui.engine import enforcement, rollback, takeover
from ralph_tui.engine.base import Arrival
from ralph_tui.engine.held import Run
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import start, steering
from ralph_tui.fleet.control.launch import launch
from ralph_tui.fleet.control.limits import limits_of
from ralph_tui.fleet.landing.catching_up import bring_in
from ralph_tui.fleet.plans import decide
from ralph_tui.fleet.plans.tip import Tip
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import COMPLETE, PlannedTask
from ralph_tui.runner import task_checks
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.locks import BusyError
from ralph_tui.system.text import one_line

_ONLY_FOR_THE_PLAN = {
    "name", "task", "tasks", "task_checks", "parallel", "known_failures", "verifier", "final_check",
    "branch", "start_at", "notify",
}  # fmt: skip
_RELAYED = ("pause", "freeze", "resume", "stop")
_FOLLOW_UP = "Every task of the plan has landed. Do what the operator's last message asks."


class TaskRuns:
    def __init__(self, tip: Tip) -> None:
        self._tip, self._run, self._plan = tip, tip.run, tip.run.state.plan

    def start(self, task: PlannedTask) -> None:
        """Start a task.

        One that has a run goes on in it, unless the user has rejected or removed that run.
        """
        folder = run_folder(task.run or "")
        if not (task.run and folder.journal.exists()) or recovery.recover(folder).review == "rejected":
            return self._create(replace(task, reason=None))
        try:
            with folder.locked(timeout=0):
                self._go_on(task, folder)
        except BusyError:
            pass  # A command is at work on it.
        except CockpitError as error:
            self._run.log.record(ev.TaskMoved(decide.parked(task, str(error))))
        return None

    def relay(self, event: ev.Event) -> None:
        """Pass an event on to the running tasks as it is recorded: the coordinator may be in a long check."""
        is_for_all = isinstance(event, ev.MessageSent) or getattr(event, "request", None) in _RELAYED
        if not (is_for_all or isinstance(event, ev.BriefChanged)):
            return
        for folder in (run_folder(task.run) for task in self._plan.having("running") if task.run):
            if is_for_all:
                inbox.post(folder, event)
            else:
                with suppress(CockpitError), folder.locked(takeover.ANSWER_TIMEOUT):
                    self._pass_on_brief(folder)

    def _create(self, task: PlannedTask) -> None:
        run, listed = self._run, next((each for each in self._tip.listed if each.name == task.name), None)
        assignment = Assignment(
            name=task.name,
            id=task.id,
            background=run.brief.task,
            file=self._tip.tasks.file,
            tag=self._tip.tasks.tag,
            is_listed=task.is_listed,
            context=listed.context if listed else (),
            checks=task_checks.of_the_start(run).get(task.name, ()),
            tip_check=self._tip.check,
        )
        text = f"---\n---\n{(listed.text or listed.name) if listed else self._follow_up()}\n"
        own = BriefSource("task.md", text, {"name": one_line(task.name, 80)}, assignment=assignment)

        def prepare(folder: RunFolder) -> None:
            run.log.record(ev.TaskMoved(replace(task, state="running", run=folder.id)))
            self._copy_notes(folder)
            self._pass_on_messages(folder)

        beginning = start.Beginning(self._tip.commit, parent=run.folder.id, prepare=prepare)
        start.create(self._with_settings(own), run.files.repo, beginning)

    def _follow_up(self) -> str:
        check = self._run.state.stage.current.check
        return _FOLLOW_UP + (f" {check_sentence(check, names=20)}." if check and not check.passed else "")

    def _go_on(self, task: PlannedTask, folder: RunFolder) -> None:
        if folder.has_runner:
            return self._run.log.record(ev.TaskResumed(folder.id))
        self._pass_on_brief(folder)
        with takeover.taking_over(folder) as own:
            if own.state.lifecycle.outcome in COMPLETE and not task.reason:
                return self._run.log.record(ev.TaskMoved(replace(task, state="merging")))
            own.files.get_ready()
            rollback.finish_interrupted_restore(own)
            if task.reason and own.state.current:
                self._bring_in_the_tip(own)
            self._run.log.record(ev.TaskMoved(replace(task, state="running", reason=None)))
            own.log.record(ev.Resumed())
        self._pass_on_messages(folder)
        launch(folder)
        return None

    def _bring_in_the_tip(self, own: Run) -> None:
        last, had, tip = enforcement.save_edits(own), own.state.checkpoints.base.head, self._tip.commit
        given = stored_brief.source_of(own.folder)
        if had and had != tip and given.assignment:
            bring_in(own, last, Arrival(had, tip, "the plan's tip", tip), replaced=[given.assignment.file])
            assignment = replace(given.assignment, tip_check=self._tip.check)
            replace(given, assignment=assignment).save(own.folder.brief)

    def _with_settings(self, own: BriefSource) -> BriefSource:
        """Return a task's brief with the plan's settings as defaults, which the user can override for it."""
        whole = stored_brief.source_of(self._run.folder)
        shared = {key: raw for key, raw in whole.given().items() if key not in _ONLY_FOR_THE_PLAN}
        assignment = own.assignment and replace(own.assignment, background=self._run.brief.task)
        return replace(own, defaults=shared | {"keep_awake": "false"}, plan=whole.plan, assignment=assignment)

    def _pass_on_brief(self, folder: RunFolder) -> None:
        """Pass the plan's current settings on to a task. The caller holds the task's command lock."""
        before = stored_brief.source_of(folder)
        brief = (after := self._with_settings(before)).resolve()
        limits = replace(limits_of(brief), until=self._run.state.limits.until)
        changed = brief.differences(before.resolve())
        if changed or limits != store.read_summary(folder).limits:
            after.save(folder.brief)
            steering.deliver(folder, ev.BriefChanged(tuple(changed), brief.name, limits))

    def _pass_on_messages(self, folder: RunFolder) -> None:
        known = store.read_state(folder).plan.messages
        for message_id, text in self._plan.messages.items():
            if message_id not in known:
                inbox.post(folder, ev.MessageSent(message_id, text))

    def _copy_notes(self, folder: RunFolder) -> None:
        """Copy the plan's notes into a task's new worktree.

        That worktree lacks the work log, which a plan never commits, and a task list that git ignores.
        """
        for name in self._run.brief.own_files:
            own, target = self._run.files.folder / name, start.worktree_of(folder.id) / name
            if own.is_file():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                shutil.copy2(own, target, follow_symlinks=False)
