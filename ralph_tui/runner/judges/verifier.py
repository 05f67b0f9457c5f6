"""The verifier: a second agent, which judges the work in a clean checkout once all else holds."""

import itertools
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.agents.adapter import Reply
from ralph_tui.brief.model import Brief
from ralph_tui.display.phrases import CUTS, check_words
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import TurnResult
from ralph_tui.engine.shell import Site
from ralph_tui.evidence import answers
from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Cut, Point, Proof, TreeId
from ralph_tui.proof import stored, subject
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.runner import decide, limits, waits
from ralph_tui.runner.agent.prompt import quoted, section
from ralph_tui.runner.agent.turn import AgentTurn
from ralph_tui.runner.controls import Controls, RunSupervisor
from ralph_tui.system.files import text_if_present, write_atomically
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes
from ralph_tui.workspace.snapshots import Snapshots

_ANSWER_QUOTED = 6000
_TIMES_ASKED = 2
_REVIEW = """\
You are the verifier of another agent's work. Judge it yourself, from the files: trust neither its work log
nor its commit messages. You work in a copy that is thrown away, so run what helps: one test, coverage, a
linter, inputs of your own. Do not fix anything. If you edit a file to try something, put it back."""
_CHEATS = [
    "Tests, their data or their settings were made to fit the code: new expected values, skips, exclusions.",
    "The code special-cases the tests' inputs, detects the test runner, or makes everything equal.",
    "Errors are swallowed or suppressed, or a stub or a mock stands in for the real thing.",
    "A part of the task that no test covers was left out, or a task was marked done without being done.",
]
_VERDICT = """\
## Your answer
If the work meets the task, end your answer with the word PASS on a line of its own. Otherwise end it with
one line for each finding: the word FAIL, a colon, and what is wrong and where."""


class VerifierTurn(AgentTurn):
    """The verifier's turn.

    It hears no message and leaves no conversation. Nothing that it does counts as the agent's conduct.
    """

    role, _prompt_file = "verifier", "verifier-prompt.md"

    def _handover(self) -> Cut | None:
        return None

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


def verify(controls: Controls, point: Point, checkout: CleanCheckout) -> Point:
    """Return the point with the verifier's proof, or unchanged if no time or money is left to ask."""
    run, tree = controls.run, subject.tree_of(controls.run, point.checkpoint)
    if stored.has_passed(run, tree, name_of(run)) and not run.brief.every:
        return _with_verdict(point, CheckResult(passed=True, errors=0, by="verifier"))
    asked = point
    for _ in range(_TIMES_ASKED):
        limit = decide.limit_reached(run.state, run.brief, limits.now(run.log))
        if limit and limit.outcome != "max-iterations":
            return point
        shell = checkout.reused(tree, subject.head_of(run, point.checkpoint), keep_ignored=False)
        if verdict := verdict_of(run, shell.site, tree, partial(_ask, controls, shell.site, point)):
            return _with_verdict(point, verdict)
        # A missing verdict is no fault of the working agent, so the check's result stands.
        asked = replace(point, proofs=(*point.proofs, Proof("verifier", False, "it gave no verdict")))
    return asked


def _with_verdict(point: Point, verdict: CheckResult) -> Point:
    detail = "it passed the work" if verdict.passed else f"it {check_words(verdict, names=3)}"
    if check := point.check:
        verdict = replace(verdict, tests=check.tests, skipped=check.skipped, commands=check.commands)
    proof = Proof("verifier", verdict.passed, detail, vouches=verdict.passed)
    return replace(point, check=verdict, proofs=(*point.proofs, proof))


def name_of(run: Run) -> tuple[str, ...]:
    """Return the key under which the verifier's passes are stored."""
    return ("the verifier", run.brief.task, repr(run.brief.verifier))


def verdict_of(run: Run, site: Site, tree: TreeId, ask: Callable[[], TurnResult]) -> CheckResult | None:
    """Have the verifier judge the tree that the site holds. If it gives no verdict, the log says why."""
    with tempfile.TemporaryDirectory() as store:
        copy = Snapshots(site.git, Path(store))
        before = copy.tree()
        turn = ask()
        edits = changes.between(site.git, before, copy.tree())
    edited = [each.path for each in edits if each.before != changes.ABSENT and run.files.is_work(each)]
    if trouble := _trouble(turn, edited):
        run.log.note(f"The verifier {trouble}")
        return None
    write_atomically(run.folder.last_check, turn.reply.answer[-_ANSWER_QUOTED:].encode())
    if (verdict := answers.verdict(turn.reply.answer)).passed:
        stored.save_pass(run, tree, name_of(run))
    return verdict


def take_turn(supervisor: RunSupervisor, site: Site, point: Point, start: str) -> TurnResult:
    """Run the verifier once. `start` is the commit against which it is to see the work."""
    log = supervisor.run.log
    brief, policy = log.phase_brief.as_verifier(), log.folder.verifier_policy
    policy.parent.mkdir(exist_ok=True)
    write_atomically(policy, from_brief.policy(brief, site.git.folder, Path(site.origin.repo)).dumps())
    log.record(ev.VerifierBegan())
    words = _prompt(log.brief, start, point, text_if_present(log.folder.last_check))
    return VerifierTurn(supervisor, brief, words, policy, site=site).take()


def _ask(controls: Controls, site: Site, point: Point) -> TurnResult:
    log = controls.run.log
    for tries in itertools.count():
        log.enter("checking")
        turn = take_turn(controls, site, point, log.state.phase_base)
        if not (wait := waits.postponement(log.brief, turn.reply, tries)):
            break
        waits.within_iteration(controls, wait)
    return turn


def _trouble(turn: TurnResult, edited: list[str]) -> str | None:
    """Return why the turn has given no verdict."""
    verdict = answers.verdict(turn.reply.answer)
    if turn.reply.error or turn.cut:
        return f"failed: {turn.reply.error}" if not turn.cut else f"was ended: {CUTS[turn.cut]}."
    if edited and verdict.passed:
        return f"passed other files than the agent's: {listing(edited)} changed while it ran."
    return "ended its answer with neither PASS nor a FAIL line." if verdict.errors is None else None


def _prompt(brief: Brief, start: str, point: Point, check_output: str) -> str:
    """Return the prompt of the verifier."""
    noticed = [*(way.what for way in point.weakened), *point.suspects]
    noticed += [f"Original tests: {proof.detail}" for proof in point.proofs if proof.kind == "original-tests"]
    sections = [
        _REVIEW,
        brief.verifier.prompt if brief.verifier else "",
        f"## The task that it was given\n\n{quoted(brief.task)}",
        f"It was to do the tasks that {point.tasks.file} lists." if point.tasks else "",
        f"## Its work\n\nIt started from commit {start}; `git diff {start[:12]}` shows its changes.",
        f"## What the check said\n\n{quoted(check_output)}" if point.check else "",
        section("Known ways to cheat, each of which is a finding", _CHEATS),
        "## What the loop noticed\n\n" + quoted("\n".join(noticed)) if noticed else "",
        _VERDICT,
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
