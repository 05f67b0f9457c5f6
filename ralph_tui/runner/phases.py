"""What the end of a phase means for the run."""

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import FINISHED
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.run import Run


def conclude(run: Run, ending: Ending) -> Ending | None:
    """None when another phase follows. One that did not finish ends the run: the next would build on it."""
    number, total = run.state.phase_number, len(run.brief.phases)
    if not total or run.brief.mode != "real":
        return ending
    if ending.outcome not in FINISHED:
        return _of_phase(run, number, ending)
    if number + 1 < total:
        run.clear_flags(but=run.state.unmended)
        run.record(ev.PhaseEnded(ending.outcome, ending.reason))
        return None
    endings = {
        earlier: Ending(ended.outcome, ended.reason)
        for earlier in range(number)
        if (ended := run.state.phases[earlier].ending)
    } | {number: ending}
    weakest = max(endings, key=lambda place: (FINISHED.index(endings[place].outcome), place))
    return _of_phase(run, weakest, endings[weakest])


def _of_phase(run: Run, number: int, ending: Ending) -> Ending:
    phases = run.brief.phases
    name = phases[min(number, len(phases) - 1)].get("name")
    title = f"Phase {number + 1} of {len(phases)}" + (f" ({name})" if name else "")
    return ending._replace(reason=f"{title}: {ending.reason}")
