"""What a plan starts, parks and lets through, as tables."""

import pytest
from msgspec.structs import replace
from support.history import History, result

from ralph_tui.brief.model import Brief, Verifier
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.tasks import reading
from ralph_tui.engine.ending import Ending
from ralph_tui.evidence.checks.known_failures import only_new
from ralph_tui.fleet.plans import decide
from ralph_tui.journal import events as ev
from ralph_tui.journal.parts.plan import Plan
from ralph_tui.journal.records import CheckResult, PlannedTask, Used
from ralph_tui.journal.summary import Summary
from ralph_tui.runner.decide import Now, limit_reached
from ralph_tui.system.errors import InputError

LIST = b"## One\n- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c (after T1)\n## Two\n- [ ] T4 d\n"
UNREADABLE = CheckResult(passed=False, errors=None)


def plan_with(states, collisions=0, text=LIST):
    """A letter for each task: w waits, b was sent back, r runs, m merges, l has landed, p is parked."""
    words = {"w": "waiting", "b": "waiting", "r": "running", "m": "merging", "l": "landed", "p": "parked"}
    pairs = list(zip(reading.read("PLAN.md", text).tasks, states, strict=True))
    tasks = {
        task.name: PlannedTask(
            name=task.name, id=task.id, state=words[letter], run=None if letter == "w" else "r"
        )
        for task, letter in pairs
    }
    listed = [task._replace(state="done") if letter == "l" else task for task, letter in pairs]
    return Plan(tasks, collisions=[True] * collisions), listed


@pytest.mark.parametrize(
    ("states", "parallel", "collisions", "started"),
    [
        ("wwww", 9, 0, "T1 T2"),
        ("wwww", 1, 0, "T1"),
        ("wwww", 9, 3, "T1"),
        ("mwww", 1, 0, ""),
        ("lmww", 1, 0, ""),
        ("lrww", 9, 0, "T3"),
        ("llrw", 9, 0, ""),
        ("lllw", 9, 0, "T4"),
        ("wbww", 1, 0, "T2"),
        ("pwww", 9, 0, "T2"),
    ],
)
def test_which_tasks_start(states, parallel, collisions, started):
    plan, listed = plan_with(states, collisions)
    assert [task.id for task in decide.to_start(plan, listed, parallel)] == started.split()


@pytest.mark.parametrize(("collisions", "started"), [(0, ["T3"]), (1, [])])
def test_a_task_in_the_queue_leaves_its_place_while_the_merges_are_clean(collisions, started):
    plan, listed = plan_with("mrw", collisions, text=b"- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c")
    assert [task.id for task in decide.to_start(plan, listed, 2)] == started


@pytest.mark.parametrize(
    ("landed", "is_time"), [(0, True), (1, True), (2, False), (3, True), (6, False), (7, True)]
)
def test_all_checks_run_whenever_the_landed_tasks_have_doubled(landed, is_time):
    plan = Plan({str(n): PlannedTask(name=str(n), id="", state="landed") for n in range(landed)})
    assert decide.is_time_to_check_all(plan, PlannedTask(name="next", id="")) == is_time


@pytest.mark.parametrize(
    ("states", "stranded"), [("pwww", "T3 T4"), ("rpww", "T4"), ("lllp", ""), ("rrww", "")]
)
def test_which_tasks_a_parked_one_holds_up(states, stranded):
    assert sorted(name[:2] for name in decide.stranded(*plan_with(states))) == stranded.split()


def test_a_parked_task_holds_up_one_of_its_own_section_that_needs_a_later_one():
    plan, listed = plan_with("pwww", text=LIST.replace(b"after T1", b"after T4"))
    assert sorted(name[:2] for name in decide.stranded(plan, listed)) == ["T3", "T4"]


@pytest.mark.parametrize(
    ("check", "outcome", "words"),
    [
        (result(""), "budget", "the whole is not judged"),
        (result("a", by="verifier"), "partial", "send it a message"),
    ],
)
def test_the_end_of_a_plan_that_the_verifier_has_not_passed(check, outcome, words):
    plan = History("", verifier=Verifier()).step("", completes=True)
    plan.then(ev.Judged(replace(plan.state.current, check=check)))
    ending = decide.verdict(plan.state, plan.brief, Ending("budget", "Stopped."))
    assert ending.outcome == outcome and words in ending.reason


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        (["r", "r"], "Parked: “T1” (Why) and “T2” (Why)."),
        ([None, "r", None], "Parked: “T2” (Why). 2 more tasks could not begin."),
        ([None], "Parked: “T1” (Why)."),
    ],
)
def test_the_end_names_the_parked_tasks_that_hold_up_the_rest(runs, words):
    tasks = [PlannedTask(name=f"T{n}", id="", run=run, reason="Why.") for n, run in enumerate(runs, 1)]
    assert decide.why_parked(tasks) == words


@pytest.mark.parametrize(
    ("outcome", "setbacks", "plan_is_ending", "state"),
    [
        ("done", 0, False, "merging"),
        ("claimed", 0, True, "merging"),
        ("gave-up", 0, True, "parked"),
        ("killed", 0, False, "parked"),
        ("stopped", 0, False, "parked"),
        ("stopped", 0, True, "waiting"),
        ("budget", 9, True, "waiting"),
        ("interrupted", 2, False, "waiting"),
        ("interrupted", 3, False, "parked"),
    ],
)
def test_what_follows_the_end_of_a_tasks_run(outcome, setbacks, plan_is_ending, state):
    task = PlannedTask(name="a", id="a", state="running", setbacks=setbacks)
    run = Summary(id="r", name="r", state="ended", outcome=outcome, reason="Why.")
    assert decide.after_its_run(task, run, Brief(), plan_is_ending).state == state


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        (result(""), result("a"), False),
        (result(""), UNREADABLE, False),
        (result("ab"), result("a"), True),
        (result("ab"), result("ac"), False),
        (result("a"), result("aa"), False),
        (result(3), result(3), True),
        (result(3), result(4), False),
        (result("ab"), UNREADABLE, False),
        (result("ab"), result("a", partial=True), False),
        (UNREADABLE, UNREADABLE, True),
        (UNREADABLE, result("ab"), True),
        (result("a", partial=True), result("bc"), True),
        (result("a", partial=True), result("ab", partial=True), False),
        (replace(UNREADABLE, failed_commands=(0,)), replace(UNREADABLE, failed_commands=(0, 1)), False),
    ],
)
def test_what_counts_as_a_new_failure(before, after, passes):
    assert only_new(after, before).passed == passes


@pytest.mark.parametrize(
    ("others", "outcome"),
    [
        (Used(1, 10, 1.0), None),
        (Used(1, 10, 3.0), "budget"),
        (Used(1, 90), "budget"),
        (Used(4), "max-iterations"),
    ],
)
def test_a_task_counts_what_the_rest_of_its_plan_has_used(others, outcome):
    task = History(budget=5, max_tokens=100, max_iterations=5).step().then(ev.Spent(10, 2.0))
    ending = limit_reached(task.state, task.brief, Now(0, 0, others=others))
    assert (ending and ending.outcome) == outcome


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"parallel": "2"}, "parallel needs tasks"),
        ({"parallel": "0", "tasks": "a.md"}, "from 1 to 9999"),
        ({"parallel": "2", "tasks": "a.md", "workspace": "in-place"}, "Remove workspace: in-place"),
        ({"parallel": "2", "tasks": "a.md", "phases": ["One"]}, "parallel and phases do not go together"),
    ],
)
def test_what_a_plan_cannot_have(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        BriefSource("a.md", "Go.", keys).resolve()
