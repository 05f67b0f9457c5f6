"""Phases are judged one by one, each against its own start."""

from support.world import CHECK, CLAIM

PHASES = [
    {"name": "mend", "task": "Fix the errors.", "check": CHECK},
    {"task": "Write the manual.", "check": "test -e manual", "forbidden_paths": "errors"},
]
AGENT = "grep -q Fix $OUT/$RALPH_RUN.$N && sed -i 1d errors || touch manual"


def test_each_phase_has_its_own_task_check_and_boundaries(world):
    run = world.finish(AGENT, task="Background.", phases=PHASES)

    assert (run.status["outcome"], run.status["iteration"]) == ("done", 3)
    assert run.status["phase"] == {"number": 2, "of": 2}
    assert "Background." in run.prompt(2) and "manual" not in run.prompt(2)
    assert "Never change: errors" in run.prompt(3) and "Fix the" not in run.prompt(3)

    run.do("restore", "--to", "1")
    assert run.status["phase"]["number"] == 1
    run.do("resume")
    assert (run.ended()["outcome"], run.status["iteration"]) == ("done", 5)


def test_the_outcome_is_the_weakest_phase(world):
    run = world.finish(f"{AGENT}; {CLAIM}", task="", phases=["Think.", PHASES[0]])
    assert run.status["outcome"] == "claimed" and run.status["reason"].startswith("Phase 1 of 2")


def test_earlier_work_does_not_make_a_later_phase_done(world):
    flaky = f"test -e {world.outside}/seen || ! touch {world.outside}/seen"
    run = world.finish("> errors", phases=[PHASES[0], {"task": "Wait.", "check": flaky}])
    assert run.status["outcome"] == "claimed" and "no work changed" in run.status["reason"]


def test_a_phase_that_gives_up_ends_the_run_and_limits_are_the_whole_runs(world):
    stuck = world.finish("true", phases=PHASES, retry=0)
    assert (stuck.status["outcome"], stuck.status["iteration"]) == ("gave-up", 1)
    short = world.finish(AGENT, phases=PHASES, max_iterations=2)
    assert short.status["outcome"] == "max-iterations" and "Phase 2 of 2" in short.status["reason"]


def test_tests_that_one_phase_wrote_are_protected_in_the_next(world):
    agent = f"[ $N = 1 ] && echo 'def test_a(): pass' > test_a.py || rm -f test_a.py; {CLAIM}"
    run = world.finish(agent, phases=["Write tests.", "Implement."])
    assert ("weakened", 2, True) in run.flags()
