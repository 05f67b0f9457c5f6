"""The proofs that judged a run's current files, so that "verified" always says by what."""

from collections.abc import Iterator

from ralph_tui.display.phrases import check_words
from ralph_tui.journal.records import Point, Pointer, Proof, ProofKind
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing, rounded

_ORDER: tuple[ProofKind, ...] = (
    "check", "metric", "task-checks", "clean-checkout", "original-tests", "new-tests",
    "verifier", "final-check",
)  # fmt: skip


def of(run: Summary) -> list[Proof]:
    """Return the proofs of the run's present files. There are none if nothing has judged those files."""
    point = run.current
    if not (point and run.is_judged) or (point.check and point.check.by == "report"):
        return []
    found = {proof.kind: proof for proof in (*_of_the_point_itself(run, point), *point.proofs)}
    return [found[kind] for kind in _ORDER if kind in found]


def to_look_at(run: Summary) -> tuple[Pointer, ...]:
    return run.current.look_at if run.current and run.is_judged else ()


def _of_the_point_itself(run: Summary, point: Point) -> Iterator[Proof]:
    """Yield the proofs from the run's own files. An experiment's proof of the same kind replaces one."""
    check = point.check
    if check and check.by == "verifier":
        yield Proof("verifier", check.passed, f"it {check_words(check)}")
    if point.tasks and (point.tasks.all_proven or point.tasks.unproven):
        failing = listing([f"“{task}”" for task in point.tasks.unproven])
        detail = f"they fail for {failing}" if failing else "every task has one, and it passes"
        yield Proof("task-checks", not failing, detail)
    if point.score and run.first_metric is not None and point.metric is not None:
        is_better = bool(point.kept and point.digest and point.score.gain > 0)
        course = f"it went from {rounded(run.first_metric)} to {rounded(point.metric)}"
        yield Proof(
            "metric", is_better, course if point.digest else f"it is {rounded(point.metric)}", is_better
        )
    if not check or (check.by != "check" and not check.commands):
        return
    passed = (check.passed and not check.may_hide_new_failures) or check.by != "check"
    detail = f"it {check_words(check) if check.by == 'check' else 'passes'}"
    if passed and point.fails_in_a_clean_checkout:
        detail += " among the run's own files"
    elif passed and run.failed_at_first:
        detail += ", and failed at the start"
    elif passed and run.failed_at_first is False:
        detail += ", as at the start" if check.excused else ", but did from the start"
    yield Proof("check", passed, detail)


def name(proof: Proof) -> str:
    return proof.kind.replace("-", " ")


def sign(proof: Proof) -> str:
    return "✔" if proof.passed else "✖"


def line(proof: Proof) -> str:
    return f"{sign(proof)} {name(proof)}: {proof.detail}"


def verified_by(run: Summary) -> str:
    """Name what vouches for a run that is `done`. A check that passed from the start vouches for nothing."""
    proofs = of(run)
    if not run.is_judged:
        return ""
    if run.outcome == "done" and not any(proof.kind == "clean-checkout" or proof.vouches for proof in proofs):
        # The first release ran no experiments, and did not store which proofs vouched.
        passed = [proof for proof in proofs if proof.passed and proof.kind != "original-tests"]
        vouching = [proof for proof in passed if proof.kind != "check" or run.failed_at_first is not False]
    else:
        vouching = [proof for proof in proofs if proof.vouches]
    names = [f"the {name(proof)}" for proof in vouching]
    return (listing(names) or "an earlier check") if run.outcome == "done" else ""


def since(run: Summary) -> str:
    """Say since when the check has not seen the files: since a restore, or since they last changed."""
    return "since the restore" if run.check_is_stale else "since the files last changed"
