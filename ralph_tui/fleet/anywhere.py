"""Acting on a run wherever it is. The id of one on another machine is HOST:ID."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, get_type_hints

from ralph_tui.fleet import attaching, briefs, runs
from ralph_tui.fleet.hosts import machines, terminal
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.system import editor
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import decode

Given = ParamSpec("Given")
Result = TypeVar("Result")
_LONGEST_OPERATION = 300


def on(
    run_id: str,
    operation: Callable[Concatenate[RunFolder, Given], Result],
    *arguments: Given.args,
    **none: Given.kwargs,
) -> Result:
    """For the operations that `hosts/serving.py` lists. Their arguments go by position."""
    host, _, run = run_id.partition(":")
    if not run:
        return operation(run_folder(run_id), *arguments, **none)
    returns, link = get_type_hints(operation)["return"], machines.link_to(host)
    result: Result = link.ask(operation.__name__, returns, arguments, run=run, timeout=_LONGEST_OPERATION)
    return result


def attach(run_id: str) -> None:
    if ":" in run_id:
        terminal.attach(run_id.partition(":")[0], on(run_id, runs.summary).id)
    else:
        attaching.attach_run(run_folder(run_id))


def edit(run_id: str) -> str:
    """In this machine's editor."""
    text = on(run_id, briefs.draft_text)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / ("brief.yaml" if text.startswith("task:") or "\ntask:" in text else "brief.md")
        file.write_text(text, "utf-8")
        editor.edit(file)
        text = decode(file.read_bytes(), errors="replace")
    try:
        return on(run_id, briefs.apply_text, text)
    except InputError as error:
        raise InputError(
            f"{error}\nThe old brief stays. Edit again to mend your text, which is kept."
        ) from None
