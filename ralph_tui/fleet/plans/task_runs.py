"""The runs of a plan's tasks: starting them, and passing on what the user says to the plan."""

import secrets
import shutil
from contextlib import suppress

from msgspec.structs import replace

from ralph_tui.brief import stored_brief
from ralph_tui.brief.approved import ApprovedFile
from ralph_tui.brief.assignment import Assignment
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.tasks import labels
from ralph_tui.brief.tasks.task import Task
from ralph_tui.display.phrases import check_sentence
from ralph_tui.engine import enforcement, rollback, takeover
from ralph_tui.engine.base import Arrival
from ralph_tui.engine.held import Run
from ralph_tui.evidence import task_lists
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
from ralph_tui.journal.state import RunState
from ralph_tui.runner.agent import prompt
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import read_if_present, write_atomically
from ralph_tui.system.locks import BusyError
from ralph_tui.system.text import listing, one_line
from ralph_tui.workspace import patches

_ONLY_FOR_THE_PLAN = {
    "name", "task", "tasks", "task_checks", "parallel", "known_failures", "verifier", "final_check",
    "branch", "start_at", "notify",
}  # fmt: skip
_RELAYED = ("pause", "freeze", "resume", "stop")
_REWORDED = "reworded-"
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
            self.pass_on_wording(task)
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

    def pass_on_wording(self, task: PlannedTask) -> None:
        """Give a task's run the text and the checks that the list has now, if the user has changed them."""
        folder = run_folder(task.run or "")
        if not self.is_reworded(task):
            return
        with folder.locked(takeover.ANSWER_TIMEOUT):
            before, text = stored_brief.source_of(folder), self._text_of(task)
            assignment = before.assignment and replace(
                before.assignment, listed_as=text, checks=self._checks_of(task)
            )
            replace(before, text=_as_brief(text), assignment=assignment).save(folder.brief)
            run = store.read_summary(folder)
            steering.deliver(folder, ev.BriefChanged(("task",), run.name, run.limits))
            words = (
                f"Your task has been reworded. Make your work fit what it says now:\n\n{prompt.quoted(text)}"
            )
            steering.deliver(folder, ev.MessageSent(_REWORDED + secrets.token_hex(4), words))

    def is_reworded(self, task: PlannedTask) -> bool:
        if not (task.is_listed and self._listed(task)):
            return False
        given = stored_brief.source_of(run_folder(task.run or ""))
        if not given.assignment:
            return False
        # The user may have edited the brief of this one run, so the list is compared with what it once said.
        said = given.assignment.listed_as or given.text.removeprefix(_as_brief("").rstrip())
        return labels.wording(said) != labels.wording(self._text_of(task))

    def new_name(self, task: PlannedTask) -> str | None:
        """Return what the list calls a task now, if that is no longer its name."""
        listed = self._listed(task)
        if listed is None or listed.title in task.name:
            return None
        return f"{listed.id or ''} {listed.title}".strip()

    def _create(self, task: PlannedTask) -> None:
        run, listed, text = self._run, self._listed(task), self._text_of(task)
        point, approved, tests = run.state.stage.current, run.brief.approved, self._tests_for(listed)
        has_own_first_check = point.is_past_the_check or run.state.authorship.check_output or tests
        assignment = Assignment(
            name=task.name,
            id=task.id,
            background=run.brief.task,
            file=self._tip.tasks.file,
            tag=self._tip.tasks.tag,
            is_listed=task.is_listed,
            context=listed.context if listed else (),
            listed_as=text,
            checks=self._checks_of(task),
            tip_check=self._tip.check,
            may_reuse_tip_check=bool(point.conflicts) or not has_own_first_check,
            mends_a_merge=run.state.is_as_merged,
            planner=run.brief.planner,
            tests=tuple(tests),
            # A follow-up does what the user has asked for since, and that may overrule a test.
            locked=tuple(approved.tests) if approved and listed else (),
        )
        own = BriefSource(
            "task.md", _as_brief(text), {"name": one_line(task.name, 80)}, assignment=assignment
        )

        def prepare(folder: RunFolder) -> None:
            run.log.record(ev.TaskMoved(decide.running(self._plan, self._tip.listed, task, folder.id)))
            self._copy_notes(folder)
            for path, test in tests.items():
                test.write(start.worktree_of(folder.id) / path)
            if point.conflicts:
                inbox.post(folder, ev.Conflicted(point.conflicts))
            self._pass_on_messages(folder)

        beginning = start.Beginning(self._tip.commit, parent=run.folder.id, prepare=prepare)
        start.create(self._with_settings(own), run.files.repo, beginning)

    def _tests_for(self, listed: Task | None) -> dict[str, ApprovedFile]:
        """Return the approved tests that a task names, less those that have landed with another."""
        approved, git = self._run.brief.approved, self._run.files.git
        if not (approved and listed):
            return {}
        named = (path for path in listed.tests if path in approved.tests)
        return {
            path: approved.tests[path]
            for path in named
            if patches.content(git, self._tip.commit, path) is None
        }

    def _listed(self, task: PlannedTask) -> Task | None:
        return next((each for each in self._tip.listed if each.name == task.name), None)

    def _text_of(self, task: PlannedTask) -> str:
        listed, check = self._listed(task), self._run.state.stage.current.check
        text = (listed.text or listed.name) if listed else task.name
        if task.broke:
            names = listing([f"“{name}”" for name in task.broke], 10)
            news = f"This task has landed, but now the check of {names} fails."
            return f"{text}\n\n{news} Mend that, and keep what each of them does."
        if listed:
            return text
        return _FOLLOW_UP + (f" {check_sentence(check, names=20)}." if check and not check.passed else "")

    def _checks_of(self, task: PlannedTask) -> tuple[str, ...]:
        checks = self._tip.task_checks
        return tuple(
            dict.fromkeys(each for name in (task.name, *task.broke) for each in checks.get(name, ()))
        )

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
            self._run.log.record(ev.TaskMoved(decide.running(self._plan, self._tip.listed, task, folder.id)))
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
        top = self._run.files.folder
        for name in task_lists.files_among(top, self._run.brief.own_files):
            target = start.worktree_of(folder.id) / name
            if read_if_present(target) != read_if_present(top / name):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                shutil.copy2(top / name, target, follow_symlinks=False)
        write_atomically(folder.last_check, read_if_present(self._run.folder.last_check) or b"")


def has_unheard_wording(own: RunState) -> bool:
    return any(message_id.startswith(_REWORDED) for message_id in own.messages.unheard)


def _as_brief(text: str) -> str:
    return f"---\n---\n{text}\n"
