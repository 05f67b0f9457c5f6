"""A run's state made from events alone, with no process, git or file."""

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.evidence.flags import raising
from ralph_tui.fleet.control.limits import limits_of
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Point, Size, Tasks
from ralph_tui.journal.state import RunState
from ralph_tui.proof import table
from ralph_tui.proof.edits import Edit
from ralph_tui.proof.seen import Seen
from ralph_tui.runner import decide
from ralph_tui.runner.modes import metric_endings


def result(failing, **more):
    """A string has a failure for each letter; a number is a count with no names; None is no check."""
    if failing is None:
        return None
    names = tuple(failing) if isinstance(failing, str) else ()
    return CheckResult(
        passed=not failing, errors=len(names) if names else failing or 0, failing=names, **more
    )


class History:
    def __init__(self, failing=None, check=None, tasks=None, **keys):
        self.brief = Brief(**{"agent": "custom"} | keys)
        self.state = RunState(ev.Created(1, "r", "r", "", "", None, False, limits_of(self.brief)))
        self._files = {}
        start = Point(iteration=0, checkpoint="", check=result(failing, **check or {}), tasks=tasks)
        self.then(ev.Judged(start, known_failures=()))

    def then(self, *events):
        for event in events:
            self.state.apply(event)
        return self

    def step(self, failing=None, write=None, completes=False, check=None, task=None, **facts):
        """One iteration. It edits a file anew, unless it is told what to write."""
        number = self.state.iteration + 1
        after = self._files | ({"a.py": f"v{number}"} if write is None else write)
        changed = {path: (self._files.get(path, ""), now) for path, now in after.items()}
        self._files = {path: content for path, content in after.items() if content}
        point = Point(
            iteration=number,
            phase=self.state.progress.phase_number,
            checkpoint="",
            digest=" ".join(f"{path}={content}" for path, content in sorted(self._files.items())),
            size=Size(files=len(self._files)),
            changed={path: (old, new) for path, (old, new) in changed.items() if old != new},
            check=result(failing, **check or {}),
            **{"tasks": Tasks(file="p.md", completed=("t",)) if completes else None} | facts,
        )
        self.then(ev.IterationBegan(number, task))
        point, events = raising.judge(self.state, self.state.stage, self._with_proofs(point))
        return self.then(ev.Judged(point), *events)

    def _with_proofs(self, point):
        """Unless proofs are given, a clean checkout shows what the run's own files did."""
        stage = self.state.stage
        if point.proofs or not (point.check and decide.could_finish(self.state, self.brief, point)):
            return point
        edits = [Edit("a.py", "code")] if point.digest != stage.points[0].digest else []
        verdict = table.judge(
            table.Facts(edits, stage.baseline),
            lambda experiment: Seen(stage.baseline if experiment.as_at_the_start else point.check),
        )
        return replace(point, proofs=verdict.proofs)

    def steps(self, *results):
        for failing in results:
            self.step(failing)
        return self

    def new_check(self, failing):
        """The files as they are, seen for the first time by another check."""
        point = replace(self.state.current, check=result(failing, commands="new"))
        return self.then(ev.Judged(point, again=True, known_failures=()))

    def ending(self, worked=0, time=0, dollars_left_today=None):
        """How the loop would end now, or None if it would go on."""
        state, brief, now = self.state, self.brief, decide.Now(worked, time, dollars_left_today)
        must_end = (metric_endings if brief.metric else decide).must_end
        step = decide.after_an_iteration(state, brief, now)
        while isinstance(
            step := step or decide.before_an_iteration(state, brief, now, must_end), ev.TaskParked
        ):
            self.then(step)
            step = None
        return None if isinstance(step, decide.Escalation) else step

    @property
    def flags(self):
        return [(flag.kind, flag.iteration, flag.active) for flag in self.state.flags.raised]

    @property
    def progress(self):
        return "".join("+" if point.progress else "-" for point in self.state.progress.points[1:])
