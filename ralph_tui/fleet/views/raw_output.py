"""The files in which a run keeps what its check and its agent printed, and each prompt."""

from typing import NamedTuple

from ralph_tui.fleet.views.outputs import Output, read_end
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Point

_MOST_READ = 256_000
_GLIMPSE = 2000
_CUT = "[Only the end is shown. `ralph-cockpit logs` prints it whole.]\n"


class CheckOutput(NamedTuple):
    output: str
    is_running: bool
    messages: dict[str, str] = {}
    """Why each failure fails, where the output says so."""
    prompt: str = ""
    prompted_in: int = 0


class RawOutput:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._messages: tuple[object, dict[str, str]] = None, {}

    def text(self, iteration: int, output: Output, most: int = _MOST_READ) -> str:
        """Empty if there is no such file."""
        text, is_cut = read_end(self._folder, iteration, output, most)
        return _CUT + text.partition("\n")[2] if is_cut else text

    def of_running_check(self, iteration: int) -> CheckOutput:
        return CheckOutput(self.text(iteration, Output.CHECK, _GLIMPSE).removeprefix(_CUT), is_running=True)

    def of_check(
        self, judged_in: int, latest: int, point: Point | None, root: str, is_running: bool
    ) -> CheckOutput:
        """The messages are those of the check in iteration `judged_in`, while a later one may be running."""
        from ralph_tui.evidence.checks import failure_messages  # The first frame has no use for it.

        judged, failing = self.text(judged_in, Output.CHECK), point.failing if point else ()
        if self._messages[0] != (key := (judged_in, failing, is_running or judged)):
            self._messages = key, failure_messages.messages(judged, failing, root)
        output = self.text(latest, Output.CHECK) if is_running else judged
        return CheckOutput(output, is_running, self._messages[1], self.text(latest, Output.PROMPT), latest)
