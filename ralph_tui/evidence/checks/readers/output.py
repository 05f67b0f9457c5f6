"""Running all readers over one output, so that none of them counts another's lines."""

from ralph_tui.evidence.checks.readers import FORMATS
from ralph_tui.evidence.checks.readers.invocation import CommandPart
from ralph_tui.evidence.checks.reading import LONGEST_LINE, Findings, Format, Reading


def read_output(lines: list[str], steps: list[CommandPart]) -> Findings:
    runs = _read([form for form in FORMATS if form.runs_tests], lines)
    formats = _possible_formats(steps, runs)
    runs = _outermost({form: readings for form, readings in runs.items() if form in formats})
    rest = [form for form in formats if not (form.runs_tests or form.within_reports)]
    within = _read([form for form in FORMATS if form.within_reports], lines)
    return _read(rest, _outside(runs, lines)) | _without_duplicates(runs) | within


def _read(formats: list[Format], lines: list[str]) -> Findings:
    cut = [line[:LONGEST_LINE] for line in lines]
    return {form: readings for form in formats if (readings := list(form.read(lines if form.uncut else cut)))}


def _possible_formats(steps: list[CommandPart], runs: Findings) -> list[Format]:
    """Return the formats that the output may hold.

    When tests ran and every tool in the command is known, lines that look like another tool's are a test's
    log.
    """
    tools = [step for step in steps if not step.is_chore]
    named = {form for step in tools for form in step.formats}
    if not (runs and tools and all(step.formats for step in tools)):
        return [form for form in FORMATS if form in named or not form.vague]
    # A runner without a report of its own may have printed XML or TAP instead.
    runners = [form for form in named if form.runs_tests]
    reported = bool(runners) and all(form in runs for form in runners)
    return [form for form in FORMATS if form in named or not (form.command or reported)]


def _outermost(runs: Findings) -> Findings:
    """Drop each report that lies inside another, since a test printed it."""
    ordered = [(form, reading) for form, readings in runs.items() for reading in readings]
    ordered.sort(key=lambda pair: (pair[1].lines.start, -pair[1].lines.stop))
    kept: Findings = {}
    end, owner = 0, None
    for form, reading in ordered:
        # Several XML documents can share a line.
        if reading.lines.stop > end or (form is owner and not form.command):
            kept.setdefault(form, []).append(reading)
            end, owner = max(end, reading.lines.stop), form
    return kept


def _outside(runs: Findings, lines: list[str]) -> list[str]:
    inside = {index for readings in runs.values() for reading in readings for index in reading.lines}
    return [line for index, line in enumerate(lines) if index not in inside]


def _without_duplicates(runs: Findings) -> Findings:
    """Drop the XML or TAP results that repeat another report, since a runner can print both."""
    kept = {form: readings for form, readings in runs.items() if form.command}
    for form, readings in runs.items():
        if not form.command and not any(_agree(readings, told) for told in kept.values()):
            kept[form] = readings
    return kept


def _agree(some: list[Reading], others: list[Reading]) -> bool:
    names, other_names = ({name for run in runs for name in run.failing} for runs in (some, others))
    return _totals(some) == _totals(others) or (bool(names) and names <= other_names)


def _totals(runs: list[Reading]) -> tuple[int, int]:
    return sum(run.errors for run in runs), sum(run.tests or 0 for run in runs)
