"""The proofs that judged a run's current files, so that "verified" always says by what."""

from ralph_tui.display.phrases import check_words
from ralph_tui.journal.records import Proof
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing, rounded


def of(run: Summary) -> list[Proof]:
    point = run.current
    if not point or run.check_is_stale or (point.check and point.check.by == "report"):
        return []
    proofs, check = list(point.proofs), point.check
    if check and check.by == "verifier" and not proofs:
        # The first release stored a verifier's verdict only as the check.
        proofs.append(Proof("verifier", check.passed, f"it {check_words(check)}"))
    if point.tasks and (point.tasks.all_proven or point.tasks.unproven):
        failing = listing([f"“{task}”" for task in point.tasks.unproven])
        detail = f"they fail for {failing}" if failing else "every task has one, and it passes"
        proofs.insert(0, Proof("task-checks", not failing, detail))
    if point.score and run.first_metric is not None and point.metric is not None:
        is_better = bool(point.kept and point.digest and point.score.gain > 0)
        course = f"it went from {rounded(run.first_metric)} to {rounded(point.metric)}"
        detail = course if point.digest else f"it is {rounded(point.metric)}"
        proofs.insert(0, Proof("metric", is_better, detail))
    if not check or (check.by != "check" and not check.commands):
        return proofs
    passed = check.passed or check.by != "check"
    detail = f"it {check_words(check) if check.by == 'check' else 'passes'}"
    if passed and run.failed_at_first:
        detail += ", and failed at the start"
    elif passed and run.failed_at_first is False:
        detail += ", as at the start" if check.excused else ", but did from the start"
    return [Proof("check", passed, detail), *proofs]


def name(proof: Proof) -> str:
    return proof.kind.replace("-", " ")


def sign(proof: Proof) -> str:
    return "✔" if proof.passed else "✖"


def line(proof: Proof) -> str:
    return f"{sign(proof)} {name(proof)}: {proof.detail}"


def verified_by(run: Summary) -> str:
    """Empty unless it is `done`. A check that passed from the start vouches for nothing."""
    vouching = [p for p in of(run) if p.passed and (p.kind != "check" or run.failed_at_first is not False)]
    names = [f"the {name(proof)}" for proof in vouching if proof.kind != "original-tests"]
    return (listing(names) or "an earlier check") if run.outcome == "done" else ""
