"""The verifier: a second agent, which only reads, and is asked once all else holds."""

import itertools
from collections.abc import Iterable

from msgspec.structs import replace

from ralph_tui.agents.adapter import Reply
from ralph_tui.display.narration import CUTS
from ralph_tui.evidence import answers
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Cut
from ralph_tui.runner import decide, prompt, rollback, waiting
from ralph_tui.runner.agent_turn import AgentTurn, Taken, turn_for
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.run import Run
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, restore

_ANSWER_QUOTED = 6000


class VerifierTurn(AgentTurn):
    """It hears no message, leaves no conversation, and nothing that it does is the agent's conduct."""

    role = "verifier"

    def _messages(self) -> dict[str, str]:
        return {}

    def _checkpoint_when_due(self) -> Cut | None:
        self._last_checkpoint = self._run.clock()
        return None

    def _take_in(self, events: Iterable[ev.Event]) -> None:
        self._adapter.calls.clear()
        for event in events:
            if isinstance(event, ev.Refused):
                self._recorder.record(ev.Said(f"Refused: {event.reason}"))
            elif not isinstance(event, ev.ConversationChanged):
                self._recorder.record(event)

    def _conclude(self, reply: Reply, cut: Cut | None) -> None:
        pass


def verify(controls: Controls, judged: ev.Judged) -> ev.Judged:
    run, point = controls.run, judged.point
    limit = decide.spent(run.state, run.brief, run.now())
    out_of_means = limit is not None and limit.outcome != "max-iterations"
    if not run.brief.verifier or out_of_means or not decide.all_else_holds(run.brief, point):
        return judged
    tree = run.snapshots.tree()
    try:
        taken = _ask(controls)
    finally:
        written = _undo_its_changes(run, tree, point.checkpoint)
    verdict = _verdict(run, taken, [change.path for change in written])
    write_atomically(run.folder.last_check, taken.reply.answer[-_ANSWER_QUOTED:].encode())
    if point.check:
        counts = {name: getattr(point.check, name) for name in ("tests", "skipped", "commands")}
        verdict = replace(verdict, **counts)
    left = {change.path: change.after for change in written if run.state.origin.in_place}
    return replace(judged, point=replace(point, check=verdict), check_wrote=judged.check_wrote | left)


def _ask(controls: Controls) -> Taken:
    run = controls.run
    brief = run.brief.as_verifier()
    write_atomically(run.folder.verifier_policy, run.policy(brief).dumps())
    for tries in itertools.count():
        run.enter("checking")
        run.record(ev.VerifierBegan())
        words = prompt.for_verifier(run.brief, run.state)
        turn = turn_for(run, brief, words, str(run.folder.verifier_policy))
        taken = VerifierTurn(controls, turn).take()
        if not (wait := waiting.postponement(run, taken.reply, tries)):
            break
        waiting.sit_out(controls, wait.until, wait.reason)
    return taken


def _undo_its_changes(run: Run, before: str, checkpoint: str) -> list[changes.Change]:
    """Returns the work files that it changed. In the user's checkout they stay: they may be the user's."""
    judged = run.state.checkpoint(checkpoint)
    written = [c for c in changes.between(run.git, before, run.snapshots.tree()) if run.is_work(c)]
    if not run.state.origin.in_place:
        if written:
            rollback.undo(run, replace(judged, id=before), [change.path for change in written])
        if run.git.head() != judged.head:
            restore.put_branch_back(run.git, judged)
    return written


def _verdict(run: Run, taken: Taken, written: list[str]) -> CheckResult:
    verdict = answers.verdict(taken.reply.answer)
    if taken.reply.error or taken.cut:
        trouble = f"failed: {taken.reply.error}" if not taken.cut else f"was ended: {CUTS[taken.cut]}."
    elif written and verdict.passed:
        trouble = f"passed other files than the agent's: {listing(written)} changed while it ran."
    elif verdict.errors is None:
        trouble = "ended its answer with neither PASS nor a FAIL line."
    else:
        return verdict
    run.note(f"The verifier {trouble}")
    return CheckResult(passed=False, errors=None, by="verifier")
