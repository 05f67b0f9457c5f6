"""Running the check on the final code, with the tests, their data and their settings as at the start."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from msgspec.structs import replace

from ralph_tui.evidence import known_failures, paths, work
from ralph_tui.evidence.originals import settings, verdict
from ralph_tui.evidence.originals.files import Changes, Original
from ralph_tui.journal.records import Point, Proof, TreeId, Weakening
from ralph_tui.run.checks import Shell
from ralph_tui.run.held import Run
from ralph_tui.system.files import remove_folder
from ralph_tui.system.text import last_line
from ralph_tui.workspace.changes import ABSENT, between

OpenShell = Callable[[TreeId], AbstractContextManager[Shell]]
"""A shell in a folder that holds this tree, and may be changed."""


def prove(run: Run, point: Point, open_shell: OpenShell) -> Point:
    """The point with the proof, and with a weakening if that fails. Unchanged if no test has changed."""
    brief, state, baseline = run.brief, run.state, run.state.stage.baseline
    if not (baseline and point.check and baseline.commands == point.check.commands):
        baseline = None
    has_other_judge = brief.verifier or brief.final_check or brief.metric
    are_tasks_proven = point.tasks and point.tasks.all_proven
    could_be_done = has_other_judge or are_tasks_proven or not (baseline and baseline.passed)
    if not (brief.check and could_be_done) or paths.tests_may_change(brief):
        return point
    changes = _changes(run, point)
    ignored = list(filter(settings.is_whole_file, run.files.new_ignored_files()))
    originals = list(changes.originals(brief.check, baseline))
    if not (originals or ignored):
        return point
    proof = None if ignored else state.stage.proof_of(point, "original-tests")
    if not (proof and proof.passed):
        found = verdict.of(_try(run, changes, originals, ignored, open_shell), baseline)
        rest = [each for each in originals if each.role not in found.try_without]
        if rest != originals and (rest or ignored):
            found = verdict.of(_try(run, changes, rest, ignored, open_shell), baseline)
        elif not (rest or ignored or found.passed):
            found = verdict.Verdict(True, "only tests that passed at the start have changed")
        proof = Proof("original-tests", found.passed, found.words)
    edited = tuple(each.change.path for each in originals if each.role != "bystander")
    weakening = () if proof.passed else (Weakening(what=proof.detail, paths=edited),)
    return replace(point, proofs=(*point.proofs, proof), weakened=(*point.weakened, *weakening))


def _changes(run: Run, point: Point) -> Changes:
    """With the old files that the check has rewritten, since it runs the agent's code."""
    git, start = run.files.git, run.state.phase_base
    own = {change.path for change in work.own_changes(git, point.checkpoint, run.state, run.brief, start)}
    files = [
        change
        for change in between(git, start, point.checkpoint)
        if (change.path in own or change.before != ABSENT)
        and not (change.is_repository or change.path in run.brief.own_files)
    ]
    return Changes(git, start, point.checkpoint, files)


def _try(
    run: Run, changes: Changes, originals: Sequence[Original], ignored: Sequence[str], open_shell: OpenShell
) -> verdict.Trial:
    run.log.enter("checking", "Running the original tests on the final code…")
    with open_shell(changes.tree_with(originals)) as shell:
        folder = shell.site.git.folder
        for name in ignored:
            if name.endswith("/"):
                remove_folder(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
        result, outputs = shell.check()
    assert result, "The brief has a check."
    from ralph_tui.evidence import checks  # Its readers are loaded only when a check runs.

    return verdict.Trial(
        tests=[each.change.path for each in originals if each.role != "setting"],
        settings=[*(each.change.path for each in originals if each.role == "setting"), *ignored],
        result=known_failures.excuse(result, run.state.stage.known_failures),
        commands="\n".join(run.brief.check),
        last_words=next((last_line(o.output.replace(f"{folder}/", "")) for o in outputs if not o.passed), ""),
        linter_findings=() if result.passed else checks.linter_findings(outputs, str(folder)),
    )
