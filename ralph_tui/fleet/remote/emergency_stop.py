"""The emergency stop on every machine."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ralph_tui.fleet.control.panic import Panic, PanicReport, panic
from ralph_tui.fleet.remote import machines
from ralph_tui.system.errors import CockpitError


def everywhere(meanwhile: Callable[[PanicReport], object] = bool) -> PanicReport:
    """Stop the runs of every machine, this one first.

    `meanwhile` gets this machine's report if the others are slower.
    """
    with ThreadPoolExecutor() as pool:
        asked = []
        here = panic(after_the_kill=lambda: asked.append(pool.submit(_on_hosts)))
        if not asked[0].done():
            meanwhile(here)
        reports = [here, *asked[0].result()]
    runs, ended, left, troubles, resumable = zip(*reports, strict=True)
    every_trouble = [trouble for own in troubles for trouble in own]
    return PanicReport(sum(runs), sum(ended), sum(left), every_trouble, sum(resumable))


def _on_hosts() -> list[PanicReport]:
    try:
        answers = machines.do_on_hosts(Panic())
    except CockpitError as error:
        return [PanicReport(0, 0, 0, [f"No other machine was reached. {error}"])]
    return [
        PanicReport(0, 0, 0, [_unconfirmed(name, answer)])
        if isinstance(answer, CockpitError)
        else answer._replace(troubles=[f"{name}:{trouble}" for trouble in answer.troubles])
        for name, answer in answers.items()
    ]


def _unconfirmed(name: str, error: CockpitError) -> str:
    cause = str(error).removeprefix(f"{name} is out of reach: ")
    return f"{name} did not confirm: {cause} Its runs may still be working. Stop them again when it answers."
