"""What the end of a phase means for the run."""

from ralph_tui.engine.ending import Ending
from ralph_tui.engine.log import RunLog
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import FINISHED


def conclude(log: RunLog, ending: Ending) -> Ending | None:
    """Return how the run ends after this phase, or None if another phase follows.

    A phase that did not finish ends the run, since the next would build on it.
    """
    number, total = log.state.progress.phase_number, log.brief.phase_count
    if not total:
        return ending
    if ending.outcome not in FINISHED:
        return _of_phase(log, number, ending)
    if number + 1 < total:
        log.clear_flags()
        log.record(ev.PhaseEnded(ending.outcome, ending.reason))
        return None
    endings = {
        earlier: Ending(ended.outcome, ended.reason)
        for earlier in range(number)
        if (ended := log.state.progress.phases[earlier].ending)
    } | {number: ending}
    weakest = max(endings, key=lambda phase: (FINISHED.index(endings[phase].outcome), phase))
    return _of_phase(log, weakest, endings[weakest])


def _of_phase(log: RunLog, number: int, ending: Ending) -> Ending:
    phases = log.brief.phases
    name = phases[min(number, len(phases) - 1)].get("name")
    title = f"Phase {number + 1} of {len(phases)}" + (f" ({name})" if name else "")
    return ending._replace(reason=f"{title}: {ending.reason}")
