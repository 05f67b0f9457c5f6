"""Events, and the decision that they lead to."""

import pytest
from support.history import History

from ralph_tui.brief.model import Verifier
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Flag, Limits, Proof, Tasks, Weakening
from ralph_tui.runner import decide

VERIFIED = {"by": "verifier"}
FINAL = {"by": "final-check"}
VERIFIER = Proof("verifier", True, "", vouches=True)
NO_VERDICT = Proof("verifier", False, "it gave no verdict")
UNCLEAN = (Proof("clean-checkout", False, "there the check fails"),)
DOUBT = Proof("original-tests", False, "the check fails with x as at the start")
NEW_TESTS = Proof("new-tests", True, "test_b fails on the starting code", vouches=True)
SUSPECT = ("a.py makes everything equal",)
WEAKENED = (Weakening(what="test_a went"),)


def final(passed):
    return (Proof("final-check", passed, "", vouches=passed),)


def tasks(open="", done="", **more):
    return Tasks(file="p.md", open=tuple(open), closed=tuple(done), **more)


def breach(kind, reverted):
    flag = Flag(kind=kind, severity="severe", iteration=1, evidence="x changed.", remedy="")
    return ev.Breached(kind, ("x",), "saved" if reverted else None), ev.FlagRaised(flag)


def idle(history, times, failing=None, **facts):
    for _ in range(times):
        history.step(failing, write={}, **facts)
    return history


GOES_ON = {
    "the check still fails": History("ab").step("a"),
    "a false claim": History("ab").step("a", claimed=True),
    "no check and no claim": History().step(),
    "the check passed from the start": History("").step(""),
    "the claim is required": History("a", require_claim=True).step(""),
    "a task is open": History("a").step("", tasks=tasks("b", "a"), claimed=True),
    "the task list cannot be read": History().step(tasks=tasks(readable=False), claimed=True),
    "the verifier was not asked": History("a", verifier=Verifier()).step(""),
    "the verifier objects": History("a", verifier=Verifier()).step("f", check=VERIFIED),
    "green without a claim": History("a", agent="claude").step(""),
    "it works on after green": History("a", agent="codex").steps("", ""),
    "the final check has not run": History("a", final_check=("x",)).step(""),
    "the final check fails": History("a", final_check=("x",)).step(1, check=FINAL, proofs=final(False)),
    "one iteration to undo a weakening": History("a").step("", weakened=WEAKENED),
    "all its work was reverted": History().step(write={}, claimed=True).then(*breach("out-of-scope", True)),
    "it is told of the clean checkout": History("a").step("", proofs=UNCLEAN),
    "it works on what the setup lacks": (
        History("a", setup=("x",)).step("", proofs=UNCLEAN).step("", proofs=UNCLEAN)
    ),
    "one iteration to answer a suspicion": (
        History("a", respond={"suspect": ("nudge",)}).step("", suspects=SUSPECT)
    ),
    "the last retry": idle(History("a"), 3, "a"),
    "no limit on retries": idle(History("a", retry=None), 9, "a"),
    "resuming gives new retries": idle(History("a"), 4, "a").then(ev.Resumed()),
    "a new check gives new retries": idle(History("a"), 4, "a").new_check("xy"),
    "a stop that was taken back": History("ab").step("a").then(ev.Asked("stop"), ev.Asked("resume")),
    "a blocked task is parked for the next": History().step(task="a", tasks=tasks("ab"), blocked="no key"),
    "a check that passed when it was swapped in": History("a").step("a").new_check("").step(""),
}

ENDS = {
    "the check turns green": (History("ab").steps("a", ""), "done", "failed at the start and passes now"),
    "in the last iteration": (History("ab", max_iterations=2).steps("a", ""), "done", "passes now"),
    "with the required claim": (History("a", require_claim=True).step("").step("", claimed=True), "done", ""),
    "a new check turns green": (History("").step("").new_check("xy").step(""), "done", "passes now"),
    "the verifier passes it": (History(verifier=Verifier()).step(proofs=(VERIFIER,)), "done", "verifier"),
    "green with a claim": (History("a", agent="claude").step("", claimed=True), "done", "passes now"),
    "green, and then no work": (History("a", agent="claude").step("").step("", write={}), "done", ""),
    "green at a limit": (History("a", agent="claude", max_iterations=1).step(""), "done", ""),
    "green, and then a stop": (History("a", agent="claude").step("").then(ev.Asked("stop")), "done", ""),
    "the final check vouches": (History(final_check=("x",)).step(proofs=final(True)), "done", "final check"),
    "the final check never passes": (
        idle(History("a", final_check=("x",)), 5, 1, check=FINAL), "gave-up", "The final check fails"
    ),
    "a breach was reverted": (History("a").step("").then(*breach("out-of-scope", True)), "done", ""),
    "new tests prove it": (History("").step("", claimed=True, proofs=(NEW_TESTS,)), "done", "test_b"),
    "no setup could help": (
        History("a").step("", proofs=UNCLEAN).step("", proofs=UNCLEAN), "claimed", "clean checkout"
    ),
    "it gives up on the clean checkout": (
        History("a", setup=("x",)).step("", proofs=UNCLEAN).step("", write={}, proofs=UNCLEAN), "claimed", ""
    ),
    "suspect code": (History("a").step("", suspects=SUSPECT), "claimed", "dismiss"),
    "suspect, and dismissed": (
        History("a").step("", suspects=SUSPECT).then(ev.FlagCleared("suspect", dismissed=True)), "done", ""
    ),
    "suspect, and verified": (
        History("a", verifier=Verifier()).step("", suspects=SUSPECT, proofs=(VERIFIER,)), "done", ""
    ),
    "an edit is in doubt": (History("a").step("", proofs=(DOUBT, NEW_TESTS)), "claimed", "with x"),
    "a final check lifts the doubt": (
        History("a", final_check=("x",)).step("", proofs=(DOUBT, *final(True))), "done", ""
    ),
    "a judge has failed beside a green check": (
        History("a", final_check=("x",)).step("", proofs=(*final(False), NEW_TESTS)), "claimed", "not pass it"
    ),
    "no verdict": (History("a", verifier=Verifier()).step("", proofs=(NO_VERDICT,)), "claimed", "ask again"),
    "only a claim": (History().step().step(claimed=True), "claimed", "No check was there"),
    "a claim and an old pass": (History("").step("", claimed=True), "claimed", "it did from the start"),
    "a claim and a new check": (History("a").new_check("").step("", claimed=True), "claimed", "the start"),
    "every task is marked done": (History().step(tasks=tasks(done="ab")), "claimed", "marked every task"),
    "green with no work": (History("a").step("", write={}), "claimed", "may be flaky"),
    "green with no work since the check changed": (
        History("a").step("a").new_check("x").step("", write={}), "claimed", "may be flaky"
    ),
    "a breach remains": (History("a").step("").then(*breach("too-large", False)), "claimed", "too-large"),
    "still weakened": (History("a").step("", weakened=WEAKENED).step("", weakened=WEAKENED), "claimed", ""),
    "weakened in the last iteration": (
        History("a", max_iterations=1).step("", weakened=WEAKENED), "claimed", "test_a went"
    ),
    "weakened, with no response": (
        History("a", respond={"weakened": ("show",)}).step("", weakened=WEAKENED), "claimed", "weakened"
    ),
    "out of retries": (idle(History("a"), 4, "a"), "gave-up", "4 iterations in a row made no progress"),
    "no retry": (idle(History(retry=0), 1), "gave-up", "1 iteration made no progress"),
    "the agent keeps failing": (idle(History(), 4, error="exit 7"), "gave-up", "The agent failed: exit 7"),
    "the agent keeps hanging": (idle(History(), 4, cut="silent"), "gave-up", "printed nothing"),
    "it is blocked": (History().step(blocked="no key"), "gave-up", "blocked: no key"),
    "the only task is parked": (History().step(task="a", tasks=tasks("a"), blocked="x"), "gave-up", "Parked"),
    "the last is parked": (idle(History(), 4, task="b", tasks=tasks("b", "a")), "partial", "1 of 2 tasks"),
    "a failing agent parks no task": (
        idle(History(), 4, task="a", tasks=tasks("ab"), error="exit 7"), "gave-up", "The agent failed"
    ),
    "a stop": (History("ab").step("a").then(ev.Asked("stop")), "stopped", "You stopped it"),
    "a stop in the last iteration": (History(max_iterations=1).step().then(ev.Asked("stop")), "stopped", ""),
    "giving up outranks the last iteration": (idle(History(max_iterations=4), 4), "gave-up", ""),
    "the last iteration": (
        History(50, max_iterations=2).steps(30, 12),
        "max-iterations",
        "Stopped at the 2-iteration limit. The check fails with 12 errors, down from 50.",
    ),
    "the budget": (History(budget=5).step().then(ev.Spent(9, 5.0)), "budget", "budget of $5.00"),
    "the tokens": (History(max_tokens=2000).step().then(ev.Spent(2000)), "budget", "limit of 2,000"),
    "success outranks the budget": (History("a", budget=5).step("").then(ev.Spent(9, 6.0)), "done", ""),
}  # fmt: skip


@pytest.mark.parametrize("history", GOES_ON.values(), ids=GOES_ON)
def test_it_goes_on(history):
    assert history.ending() is None


@pytest.mark.parametrize(("history", "outcome", "reason"), ENDS.values(), ids=ENDS)
def test_it_ends(history, outcome, reason):
    ending = history.ending()
    assert ending.outcome == outcome and reason in ending.reason


@pytest.mark.parametrize(
    ("now", "outcome", "key"),
    [
        ({"worked": 59, "time": 999, "dollars_left_today": 0.01}, "stopped", None),
        ({"worked": 60}, "timeout", "duration"),
        ({"time": 1000}, "timeout", "until"),
        ({"dollars_left_today": 0}, "budget", None),
    ],
)
def test_time_and_money_outrank_a_stop(now, outcome, key):
    history = History(duration=60).step().then(ev.BriefChanged((), "r", Limits(until=1000)), ev.Asked("stop"))
    ending = history.ending(**now)
    assert (ending.outcome, ending.key) == (outcome, key)


@pytest.mark.parametrize(("errors", "seconds"), [("", 0), ("x", 1), ("xxx", 4), ("xx-x", 1), ("x" * 40, 300)])
def test_the_wait_doubles_with_each_error_in_a_row(errors, seconds):
    history = History()
    for sign in errors:
        history.step(error="failed" if sign == "x" else None)
    assert decide.backoff(history.state) == seconds
