"""The verifier: a second agent, which only reads, and is asked once all else holds."""

import itertools
from collections.abc import Iterable

from msgspec.structs import replace

from ralph_tui.agents.adapter import Reply
from ralph_tui.display.narration import CUTS
from ralph_tui.evidence import answers
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Cut
from ralph_tui.run import rollback
from ralph_tui.run.held import Run
from ralph_tui.run.iterations import TurnResult
from ralph_tui.runner import decide, limits, prompt, waits
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.turn import AgentTurn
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
        self._last_checkpoint = self._log.clock()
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
    limit = decide.limit_reached(run.state, run.brief, limits.now(run.log))
    is_out_of_means = limit is not None and limit.outcome != "max-iterations"
    if not run.brief.verifier or is_out_of_means or not decide.all_else_holds(run.brief, point):
        return judged
    tree = run.files.snapshot()
    try:
        turn = _ask(controls)
    finally:
        written = _undo_its_changes(run, tree, point.checkpoint)
    verdict = _verdict(run, turn, [change.path for change in written])
    write_atomically(run.folder.last_check, turn.reply.answer[-_ANSWER_QUOTED:].encode())
    if check := point.check:
        verdict = replace(verdict, tests=check.tests, skipped=check.skipped, commands=check.commands)
    left = {} if run.files.are_ours else {change.path: change.after for change in written}
    output = (judged.check_output or {}) | {
        p: (after,) for p, after in left.items() if p not in point.changed
    }
    point = replace(point, check=verdict)
    return replace(judged, point=point, check_wrote=judged.check_wrote | left, check_output=output)


def _ask(controls: Controls) -> TurnResult:
    log = controls.run.log
    for tries in itertools.count():
        brief, policy = log.brief.as_verifier(), log.folder.verifier_policy
        write_atomically(policy, log.policy(brief).dumps())
        log.enter("checking")
        log.record(ev.VerifierBegan())
        turn = VerifierTurn(controls, brief, prompt.for_verifier(log.brief, log.state), policy).take()
        if not (wait := waits.postponement(log.brief, turn.reply, tries)):
            break
        waits.within_iteration(controls, wait.until, wait.reason)
    return turn


def _undo_its_changes(run: Run, before: str, checkpoint: str) -> list[changes.Change]:
    """Returns the work files that it changed. In the user's checkout they stay: they may be the user's."""
    files, judged = run.files, run.state.checkpoints.by_id[checkpoint]
    written = list(filter(files.is_work, changes.between(files.git, before, files.snapshot())))
    if files.are_ours and written:
        rollback.undo(run, replace(judged, id=before), [change.path for change in written])
    if files.are_ours and files.git.head() != judged.head:
        restore.put_branch_back(files.git, judged)
    return written


def _verdict(run: Run, turn: TurnResult, written: list[str]) -> CheckResult:
    verdict = answers.verdict(turn.reply.answer)
    if turn.reply.error or turn.cut:
        trouble = f"failed: {turn.reply.error}" if not turn.cut else f"was ended: {CUTS[turn.cut]}."
    elif written and verdict.passed:
        trouble = f"passed other files than the agent's: {listing(written)} changed while it ran."
    elif verdict.errors is None:
        trouble = "ended its answer with neither PASS nor a FAIL line."
    else:
        return verdict
    run.log.note(f"The verifier {trouble}")
    return CheckResult(passed=False, errors=None, by="verifier")
