"""The table of experiments, which decides what is proven. It is a pure function of what they show.

                     The original tests    The run's tests
    Starting code    S  must fail again    C  must fail, if the start was green
    Final code       B  see below          A  must pass

B may fail only in tests that were seen to pass at the start.
Evidence is positive: a test has passed, has failed, or was not seen, and not seen is never passed.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from ralph_tui.display.failures import failure_words
from ralph_tui.display.phrases import check_words
from ralph_tui.evidence import paths
from ralph_tui.evidence.checks import known_failures
from ralph_tui.evidence.honesty import definitions
from ralph_tui.journal.records import CheckResult, Pointer, Proof, Weakening
from ralph_tui.proof.edits import CODE, SETTINGS, TESTS, UNCLEAR, Edit, NewTests, Roles
from ralph_tui.proof.seen import COVERAGE, Seen
from ralph_tui.system.text import count, listing

_NOTHING: Roles = frozenset()
_ONLY_LOAD = Proof("new-tests", False, "the run's tests only load the new code, and assert nothing about it")


class Experiment(NamedTuple):
    as_at_the_start: Roles = _NOTHING
    """The roles whose edits are taken back from the final tree."""
    task: str | None = None
    """The task whose own check is run. With None it is the brief's check."""
    is_repeat: bool = False
    instead: Literal["as-first-checked", "no-files"] | None = None
    """A tree to check in place of the one that the roles would give."""


class Facts(NamedTuple):
    edits: Sequence[Edit]
    first: CheckResult | None
    """What the check said at the start. None without a check."""
    new_tests: NewTests = NewTests()
    tasks: Mapping[str, bool] = {}
    """The tasks that have a check of their own, and for each whether it was open at the start."""
    has_task_without_check: bool = False
    claims: bool = False
    tests_may_change: bool = False
    needs_a_difference: bool = True
    """Whether the starting code must be run.

    If not, another judge shows that the work made the difference.
    """
    failed_remotely: bool = False
    """The check failed at the start, and asks a service about the pushed commit. That cannot be repeated."""
    pushes: bool = False
    """Each commit is pushed, so a check may look at that and not at its own files."""
    has_base_moved: bool = False
    """The work of others has come in since the first check."""


class Verdict(NamedTuple):
    proofs: tuple[Proof, ...]
    weakening: Weakening | None = None
    look_at: tuple[Pointer, ...] = ()

    @property
    def is_favourable(self) -> bool:
        is_vouched_for = any(proof.vouches for proof in self.proofs)
        return is_vouched_for and all(proof.passed for proof in self.proofs)


Observe = Callable[[Experiment], Seen]


def judge(facts: Facts, observe: Observe) -> Verdict:
    """Ask `observe` for only those experiments that the verdict needs, in the order A, B, then S or C."""
    table = _Table(facts, observe)
    clean = table.clean_checkout()
    if not clean.passed:
        return Verdict((clean,))
    originals = table.original_tests()
    return originals._replace(proofs=(clean, *originals.proofs, *table.differences()))


class _Originals(NamedTuple):
    """What experiment B shows: the original tests on the final code."""

    kind: Literal["holds", "overturned", "faults-tests", "doubt", "weakened"]
    words: str


class _Table:
    def __init__(self, facts: Facts, observe: Observe) -> None:
        self._facts, self._observe = facts, observe
        self._present: Roles = frozenset(edit.role for edit in facts.edits)

    def clean_checkout(self) -> Proof:
        first, seen = self._facts.first, self._see(_NOTHING)
        if seen.setup_error:
            return Proof("clean-checkout", False, seen.setup_error)
        has_originals = self._present.isdisjoint(TESTS)
        if first and (objection := seen.objection(first) or (has_originals and seen.never_ran(first))):
            return Proof("clean-checkout", False, f"there the check {objection}")
        if failed := [task for task in self._facts.tasks if not self._see(_NOTHING, task).passed]:
            return Proof("clean-checkout", False, f"there the check of {_quoted(failed)} fails")
        if first:
            return Proof("clean-checkout", True, f"there the check {check_words(seen.result)}")
        return Proof(
            "clean-checkout", True, "there the tasks' checks pass" if self._facts.tasks else "it is set up"
        )

    def original_tests(self) -> Verdict:
        judging: Roles = frozenset({"script"}) if self._facts.tests_may_change else TESTS | SETTINGS | UNCLEAR
        if not (back := judging & self._present) or not (self._facts.first or self._facts.tasks):
            return Verdict(())
        found = self._with_originals(back)
        if found.kind == "weakened" and "unclear" in back:
            # Only what certainly judges the code can be held against the agent.
            sure = self._with_originals(back - UNCLEAR) if back - UNCLEAR else None
            if sure and sure.kind == "weakened":
                found, back = sure, back - UNCLEAR
            else:
                found, back = found._replace(kind="doubt"), UNCLEAR
        edits = [edit for edit in self._facts.edits if edit.role in back]
        proof = Proof("original-tests", found.kind not in ("doubt", "weakened"), found.words)
        if found.kind == "weakened":
            files = tuple(edit.path for edit in edits if edit.role != "bystander")
            return Verdict((proof,), Weakening(what=found.words, paths=files), _pointers(files, found.words))
        if found.kind in ("doubt", "overturned"):
            deciding = [edit.path for edit in edits if not edit.is_new] or [edit.path for edit in edits]
            return Verdict((proof,), look_at=_pointers(deciding, found.words))
        return Verdict((proof,))

    def differences(self) -> list[Proof]:
        """Return the proofs that it was the work which made the difference."""
        facts, proofs = self._facts, list[Proof]()
        if not facts.needs_a_difference:
            return proofs
        if facts.failed_remotely and facts.edits:
            proofs.append(Proof("check", True, "it passes, and failed at the start", vouches=True))
        elif facts.first and not facts.first.passed:
            proofs.append(self._repeated_failure(facts.first))
        if any(facts.tasks.values()) and not facts.has_task_without_check:
            proofs.append(self._task_checks())
        if facts.first and facts.claims and not any(proof.vouches for proof in proofs):
            proofs += filter(None, [self._new_tests()])
        return proofs

    def _with_originals(self, back: Roles) -> _Originals:
        found = [self._check_with(back, self._facts.first)] if self._facts.first else []
        found += (self._task_with(back, task) for task in self._facts.tasks)
        order = ("weakened", "doubt", "overturned", "faults-tests", "holds")
        return min(found, key=lambda each: order.index(each.kind))

    def _check_with(self, back: Roles, first: CheckResult) -> _Originals:
        found = self._read_originals(back, first)
        if found.kind == "doubt" and "bystander" in back and self._see(back).result.partial:
            # The tests of a removed feature no longer load, and may have kept the others from running.
            rest = self._read_originals(back - {"bystander"}, first)
            found = found._replace(kind="overturned") if rest.kind == "holds" else rest
        if found.kind not in ("overturned", "faults-tests"):
            return found
        if found.kind == "overturned" and not any(
            e.role in TESTS and not e.is_new for e in self._facts.edits
        ):
            return found._replace(kind="doubt")  # No test was changed, so something else hides that failure.
        # The changes to the tests may explain this failure. Those to the settings must not be needed too.
        rest = self._read_originals(back - TESTS, first)
        if rest.kind == "holds":
            return found
        return rest if rest.kind == "weakened" else rest._replace(kind="doubt")

    def _read_originals(self, back: Roles, first: CheckResult) -> _Originals:
        if not back:
            return _Originals("holds", "the check passes")
        seen, files = self._see(back), self._as_at_the_start(back)
        result = seen.result
        if seen.setup_error:
            return _Originals("doubt", f"{files}, {seen.setup_error}")
        if result.passed:
            has_all_originals = back >= self._present & TESTS
            lacking = seen.never_ran(first) or _fewer_run(result, first) if has_all_originals else None
            if objection := seen.objection(first) or lacking:
                return _Originals("doubt", f"{files}, the check {objection}")
            return _Originals("holds", f"the check passes {files}")
        if not result.failing:
            said = f" ({seen.last_words})" if seen.last_words else ""
            return _Originals("overturned" if first.passed else "weakened", f"the check fails {files}{said}")
        tests = [edit.path for edit in self._facts.edits if edit.role in back & TESTS]
        real = [name for name in result.failing if not _needs_other_tests(name, seen, tests)]
        if not real:
            return _Originals(
                "faults-tests", f"{files}, the check only finds fault with the tests themselves"
            )
        if still := [name for name in real if name in first.failing]:
            return _Originals("weakened", f"{failure_words(still)} still {_fail(still)} {files}")
        if not _saw_every_test(first):
            return _Originals("weakened", f"{failure_words(real)} {_fail(real)} {files}")
        if not first.passed and (result.partial or _fewer_run(result, first)):
            return _Originals(
                "doubt", f"{files}, the check fails at {failure_words(real)} and skips the rest"
            )
        return _Originals(
            "overturned", f"{failure_words(real)} passed at the start, and now {_fail(real)} {files}"
        )

    def _task_with(self, back: Roles, task: str) -> _Originals:
        """Judge a task's check with the original tests.

        It often asks for tests that the task is to write, so only a failure that was there before counts.
        """
        seen, files, name = self._see(back, task), self._as_at_the_start(back), _quoted([task])
        if seen.passed:
            return _Originals("holds", f"the tasks' checks pass {files}")
        before = self._see(self._present, task).result
        if still := [failure for failure in seen.result.failing if failure in before.failing]:
            return _Originals(
                "weakened", f"in the check of {name}, {failure_words(still)} still {_fail(still)} {files}"
            )
        is_unnamed = not (seen.result.failing or seen.result.ran_tests)
        has_edited_test = any(edit.role in back & TESTS and not edit.is_new for edit in self._facts.edits)
        if (is_unnamed and has_edited_test) or not self._see(back - TESTS, task).passed:
            return _Originals("doubt", f"the check of {name} fails {files}")
        return _Originals("faults-tests", f"{files}, the check of {name} lacks the run's own tests")

    def _repeated_failure(self, first: CheckResult) -> Proof:
        passes = f"it {check_words(self._see(_NOTHING).result)}"
        if not self._present:
            return Proof("check", True, f"{passes} now, but no work changed: it may be flaky")
        again = self._observe(Experiment(self._present, instead="as-first-checked"))
        proven = Proof("check", True, f"{passes}, and failed at the start", vouches=True)
        if again.setup_error:
            return Proof("check", True, f"{passes}, but on the starting files {again.setup_error}")
        if again.passed and self._facts.pushes and self._observe(Experiment(instead="no-files")).passed:
            return proven
        if again.passed:
            why = "so its first failure may be flaky, or lie outside these files, such as in the setup"
            return Proof("check", True, f"{passes}, but now it passes on the starting files too, {why}")
        are_named = all(result.failing and not result.partial for result in (first, again.result))
        if (
            are_named
            and not self._facts.has_base_moved
            and set(first.failing).isdisjoint(again.result.failing)
        ):
            return Proof("check", True, f"{passes}, but the starting files fail in another way each time")
        return proven

    def _task_checks(self) -> Proof:
        if guards := [
            task for task, was_open in self._facts.tasks.items() if was_open and self._is_guard(task)
        ]:
            return Proof("task-checks", True, f"they pass, but that of {_quoted(guards)} did before the work")
        return Proof("task-checks", True, "each failed before the work, and passes now", vouches=True)

    def _is_guard(self, task: str) -> bool:
        """Tell whether a task's check needs none of the work.

        One that selects tests by name may pass while they are missing, so it also gets the run's tests.
        """
        seen = self._see(self._present, task)
        if seen.passed and self._facts.new_tests.assert_something and "code" in self._present:
            seen = self._see(frozenset({"code"}), task)
        return seen.passed or bool(seen.setup_error)

    def _new_tests(self) -> Proof | None:
        """Return the proof by the run's own tests, or None if the run changed no test or no code."""
        if self._present.isdisjoint(CODE) or self._present.isdisjoint({*TESTS, "awaited", "script"}):
            return None
        # The run's tests may need packages that it added, so those stay at first.
        back: Roles = frozenset({"code"})
        seen = self._see(back)
        lacks_packages = seen.passed and "dependency" in self._present
        if lacks_packages:
            seen = self._see(back := CODE)
        if seen.passed or seen.setup_error:
            return Proof("new-tests", False, "the run's tests do not fail on the starting code")
        return self._read_new_tests(seen, back, lacks_packages)

    def _read_new_tests(self, seen: Seen, back: Roles, lacks_packages: bool) -> Proof:
        """Judge a check that fails on the starting code. It is a proof if the run's tests are what fails."""
        new, result, now = self._facts.new_tests, seen.result, self._see(_NOTHING).result
        files = [edit.path for edit in self._facts.edits if edit.role in (*TESTS, "awaited", "script")]
        if _fewer_run(now, result):
            return Proof(
                "new-tests", False, "tests that fail on the starting code do not run on the final code"
            )
        if seen.lacks_a_name and not new.assert_something:
            return _ONLY_LOAD
        ran = [] if result.partial and not result.tests else seen.failed_tests
        ran = [name for name in ran if not _is_a_file(name, files)]
        if own := [name for name in ran if any(definitions.is_among(test, [name]) for test in new.names)]:
            return _proven_by([*own, *ran])
        if ran:
            # Their data or their helper has changed, or else they are flaky.
            again = self._observe(Experiment(back & self._present, is_repeat=True)).result.failing
            if steady := [name for name in ran if name in again]:
                return _proven_by(steady)
            return Proof("new-tests", False, f"{failure_words(ran)} failed on the starting code only once")
        lie_in_tests = not result.failing or any(_names_one_of(name, files) for name in result.failing)
        if lacks_packages or not (lie_in_tests or result.ran_tests):
            return Proof(
                "new-tests", False, "on the starting code the check fails, but in none of the run's tests"
            )
        if not new.assert_something:
            return _ONLY_LOAD
        return _proven_by(sorted(new.names) or files)

    def _see(self, back: Roles, task: str | None = None) -> Seen:
        return self._observe(Experiment(back & self._present, task))

    def _as_at_the_start(self, back: Roles) -> str:
        edits = [edit for edit in self._facts.edits if edit.role in back]
        shared = {edit.path for edit in self._facts.edits if edit.role in CODE - back}
        names = (f"the tests in {e.path}" if e.role in TESTS and e.path in shared else e.path for e in edits)
        files = listing(list(dict.fromkeys(names)))
        return f"without {files}" if all(edit.is_new for edit in edits) else f"with {files} as at the start"


def _fewer_run(result: CheckResult, before: CheckResult) -> str | None:
    if result.tests_run is None or before.tests_run is None or result.tests_run >= before.tests_run:
        return None
    return f"runs {count(before.tests_run - result.tests_run, 'test')} fewer"


def _saw_every_test(first: CheckResult) -> bool:
    """Tell whether a test that the first check did not name has passed, and was not merely never run."""
    return first.passed or (known_failures.can_tell_apart(first) and (first.ran_tests or bool(first.tests)))


def _needs_other_tests(name: str, seen: Seen, tests: Sequence[str]) -> bool:
    """Tell whether only a change to the tests can fix a failure.

    That holds for a linter's finding in a test, and for too little coverage.
    """
    if not (file := _names_one_of(name, tests)):
        return bool(tests and COVERAGE.match(name))
    # In a compiled language, a test that does not compile has failed.
    if seen.result.partial and (paths.is_compiled(file) or name.endswith(file)):
        return False
    return any(name.endswith(finding) for finding in seen.findings)


def _names_one_of(name: str, files: Sequence[str]) -> str | None:
    """Return the file as a failure names it. A tool that runs in a subfolder gives paths from there."""
    endings = (path.split("/", cut)[-1] for path in files for cut in range(path.count("/") + 1))
    return next((path for path in endings if re.search(rf"(?<![\w-])(?<!\w/){re.escape(path)}", name)), None)


def _is_a_file(name: str, files: Sequence[str]) -> bool:
    """Tell whether a failure is that of a whole file or module, which did not load."""
    modules = (path.removesuffix(".py").replace("/", ".") for path in files)
    is_module = any(
        f".{name}".endswith((f".{module}", f".{module.rpartition('.')[2]}")) for module in modules
    )
    return is_module or name.endswith(_names_one_of(name, files) or "\0")


def _proven_by(tests: Sequence[str]) -> Proof:
    verb = (
        "fails on the starting code, and passes"
        if len(set(tests)) == 1
        else "fail on the starting code, and pass"
    )
    return Proof("new-tests", True, f"{failure_words(tests, 5)} {verb} now", vouches=True)


def _pointers(files: Sequence[str], why: str) -> tuple[Pointer, ...]:
    return tuple(Pointer(path, why) for path in list(dict.fromkeys(files))[:20])


def _fail(names: Sequence[str]) -> str:
    return "fails" if len(set(names)) == 1 else "fail"


def _quoted(tasks: Sequence[str]) -> str:
    return listing([f"“{task}”" for task in tasks])
