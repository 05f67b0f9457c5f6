"""`mode: plan`: the agent writes a task list and its tests, until every task's check is seen to fail."""

from msgspec.structs import replace

from ralph_tui.agents.hooks import Refusal
from ralph_tui.brief.tasks.task import Task
from ralph_tui.display import choices
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.engine.shell import SetupError
from ralph_tui.evidence import answers, planned
from ralph_tui.evidence.planned import Planned
from ralph_tui.guard import from_brief
from ralph_tui.guard.command_guard import CommandGuard
from ralph_tui.journal.records import CheckResult, CommitId, Point
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.proof.task_trials import Attempt, TaskTrials
from ralph_tui.runner import responses
from ralph_tui.runner.agent import planner_prompt, prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes import plan_for_review
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count, one_line

_MOST_QUOTED = 5
_NOBODY_ANSWERS = "Nobody will answer these. Take your recommendations, and list them as assumptions:"


class Planning(Mode):
    def __init__(self, controls: Controls) -> None:
        super().__init__(controls)
        self._checkout = CleanCheckout.of(self.run, controls)
        controls.after_the_end.callback(self._checkout.close)
        self._trials = TaskTrials(self.run, self._checkout)
        self._asks = False
        self._sound: tuple[Planned, dict[str, Attempt]] | None = None
        """The latest iteration's plan and what each task's check said, if nothing is wrong with it."""

    def prepare(self) -> bool:
        return True

    def instructions(self) -> prompt.Instructions:
        return planner_prompt.instructions(self.run.brief, self.run.state, self._last_check())

    def after_turn(self, result: TurnResult) -> None:
        asked = answers.blocked(result.reply.answer)
        self._asks = asked is not None
        if asked and choices.read(asked) and not self.run.brief.questions:
            self.run.log.tell(f"{_NOBODY_ANSWERS}\n{asked}")

    def check(self, checkpoint: CommitId) -> Checked:
        """Run the project's check only at the start: to notice one that cannot run, and for the prompt."""
        return Checked(None) if self.run.state.current else super().check(checkpoint)._replace(result=None)

    def review(self, point: Point) -> Point:
        """Try the plan, and count its problems as the point's errors."""
        run, self._sound = self.run, None
        if self._asks:
            return point
        plan = planned.read(run.files.git, run.state, run.brief, point.checkpoint)
        problems, attempts = dict.fromkeys(plan.problems, ""), dict[str, Attempt]()
        for task in (task for task in plan.tasks if task.checks and plan.tests.keys() >= set(task.tests)):
            if refusal := self._refusal_of(task):
                problems[refusal] = ""
                continue
            attempts[task.name], fault = self._try(task, point)
            problems |= {fault: attempts[task.name].excerpt} if fault else {}
        outputs = "\n\n".join(list(filter(None, problems.values()))[:_MOST_QUOTED])
        write_atomically(run.folder.last_check, run.log.secrets.mask(outputs).encode())
        failing = tuple(one_line(run.log.secrets.mask(problem), 500) for problem in problems)
        self._sound = None if failing else (plan, attempts)
        result = CheckResult(passed=not failing, errors=len(failing), failing=failing, by="plan")
        # A planner cannot try its checks as we do, so a plan that goes back is no false claim.
        return replace(point, check=result, claimed=point.claimed and not failing)

    def conclude(self, result: TurnResult) -> Ending | None:
        run, point = self.run, self.run.state.stage.current
        is_still_at_it = point.error or point.cut or (point.changed and not point.claimed)
        if self._sound is None or is_still_at_it or responses.needs_user_first(run.log):
            return None
        plan, attempts = self._sound
        text = plan_for_review.text(plan, attempts, run.folder)
        write_atomically(run.folder.plan, run.log.secrets.mask(text).encode())
        tasks = count(len(plan.tasks), "task")
        return Ending("planned", f"It has planned {tasks}. The check of each was tried, and fails today.")

    def tidy_up(self) -> None:
        self._checkout.rest()

    def _try(self, task: Task, point: Point) -> tuple[Attempt, str | None]:
        self.run.log.enter("checking", f"Trying the check of {task.label}…")
        try:
            return self._trials.of(task, point.checkpoint)
        except SetupError as error:
            raise Abort(
                f"In a clean checkout, {error.clause}. Fix setup in the brief, then resume."
            ) from None

    def _refusal_of(self, task: Task) -> str | None:
        """Return why the gate would refuse a task's check. We run nothing that the planner could not."""
        files = self.run.files
        policy = from_brief.policy(self.run.brief, files.folder, files.repo)
        try:
            for command in task.checks:
                CommandGuard(policy, command).require_allowed(policy.workdir)
        except Refusal as refusal:
            return f"{task.label}: its check is refused: {refusal.reason}"
        return None
