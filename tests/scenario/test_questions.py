"""A question from the agent, on its way to the user and back."""

import pytest
from support.plans import start_plan, states, task_reaches
from support.world import CHECK, CLAIM, FOR_EVER, waits_for, write

QUESTION = "The specification and the tests disagree. " * 12 + "CSV or Parquet?"
HAS_ANSWER = 'grep -q "The second" "$OUT/$RALPH_RUN.$N"'


@pytest.mark.parametrize(
    ("asking", "calls"), [(f"<blocked>{QUESTION}</blocked>", 1), (QUESTION, 2)], ids=["tag", "twice"]
)
def test_a_question_ends_the_spending_and_returns_to_the_agent_with_its_answer(world, asking, calls):
    run = world.finish(f"{HAS_ANSWER} && > errors || echo '{asking}'", check=CHECK, retry=9)
    assert [run.status[key] for key in ("outcome", "iteration", "question")] == ["gave-up", calls, QUESTION]
    assert f"say {run.id} --resume" in run.do("status").stdout
    assert "CSV or Parquet?" in run.do("report").stdout.partition("## ")[0]
    run.do("say", "--resume", "The second.")
    assert f"asked: “{QUESTION}” The answer: The second." in run.prompt(calls + 1)
    assert (run.ended()["outcome"], run.status["question"]) == ("done", None)


def test_an_agent_that_asks_and_works_goes_on(world):
    run = world.finish("echo $N >> app.txt; echo 'Shall I go on?'", max_iterations=3)
    assert run.status["outcome"] == "max-iterations"


def test_an_answer_that_is_on_its_way_keeps_the_run_going(world):
    asks = f"{waits_for('go')}; echo '<blocked>Which?</blocked>'"
    run = world.start_without_pane(f"{HAS_ANSWER} && > errors || {{ {asks}; }}", check=CHECK)
    run.prompt(1)
    run.do("say", "The second.")
    world.signal("go")
    assert run.ended()["outcome"] == "done"


def test_an_answer_frees_a_parked_task_while_the_run_goes_on(world):
    write(world.repo, {"PLAN.md": "- [ ] One\n- [ ] Two\n"})
    second = f"{waits_for('go')}; sed -i '2s/ ]/x]/' PLAN.md"
    agent = f"case $N in 1) echo '<blocked>Which?</blocked>';; 2) {second};; *) {FOR_EVER};; esac"
    run = world.start_without_pane(agent, tasks="PLAN.md")
    run.prompt(2)
    assert run.status["question"] == "Which?"
    run.do("say", "The second.")
    world.signal("go")
    assert "The agent of “One” asked: “Which?”" in run.prompt(3)


def test_an_answer_to_a_plan_reaches_the_task_that_asked(world):
    first = f"{HAS_ANSWER} || {{ echo '<blocked>Which?</blocked>'; exit; }}"
    agent = f"[ $T = T1 ] || {FOR_EVER}; {first}; touch one; {CLAIM}"
    plan = start_plan(world, "- [ ] T1 One\n- [ ] T2 Two\n", agent)
    task = task_reaches(plan, "T1", "parked")
    assert plan.status["question"] == "Which?"
    plan.do("say", "--resume", "The second.")
    task_reaches(plan, "T1", "landed")
    assert "asked: “Which?” The answer: The second." in task.prompt(2)
    assert (plan.status["question"], states(plan)["T2"]) == (None, "running")


def test_a_message_on_a_line_comes_with_its_code(world):
    run = world.finish(f"printf 'a = 1\\nb = 2\\n' > new.py; {CLAIM}")
    for place, cause in [("new.py", "no place"), ("old.py:1", "no file old.py"), ("new.py:3", "from 1 to 2")]:
        assert cause in run.do("say", "--on", place, "Why?", exits=2).stderr
    run.do("say", "--on", "new.py:2", "--resume", "Why two?")
    assert "On new.py:2:\n    | b = 2\nWhy two?" in run.prompt(2)


def test_a_limit_is_raised_by_the_command_that_status_gives(world):
    run = world.finish(
        f"{HAS_ANSWER} && > errors || echo '<blocked>Which?</blocked>'", check=CHECK, max_iterations=1
    )
    assert f"say {run.id} --resume --set max_iterations=2 ANSWER" in run.do("status").stdout
    run.do("say", "--resume", "--set=max_iterations=2", "The second.")
    assert run.ended()["outcome"] == "done"


def test_an_answer_is_for_the_question_that_was_shown_and_says_if_nothing_resumed(world):
    write(world.repo, {"PLAN.md": "- [ ] One\n- [ ] Two\n"})
    run = world.finish('echo "<blocked>Which $N?</blocked>"', tasks="PLAN.md")
    run.do("say", "The first.")
    assert run.status["question"] == "Which 2?"
    run.do("say", "The second.")
    assert "not resumed" in run.do("status").stdout


def test_a_comment_outlives_a_refusal_and_answers_no_question_in_passing(world):
    run = world.finish(f"echo a > new.py; echo 'Shall I tidy up?'; {CLAIM}", max_iterations=1)
    assert "max_iterations" in run.do("say", "--on=new.py:1", "--resume", "Why a?", exits=1).stderr
    run.do("say", "--resume", "--set=max_iterations=2", "And test it.")
    assert all(words in run.prompt(2) for words in ("Why a?", "And test it."))
    assert "The answer:" not in run.prompt(2)


def test_an_undo_never_brings_back_an_attempt_that_a_metric_discarded(world):
    metric = {"command": "sed s/one/50/ app.txt", "goal": "min"}
    run = world.finish("echo $((N * 40)) > app.txt", metric=metric, max_iterations=2)
    assert "nothing to undo" in run.do("restore", "--to=undo", exits=1).stderr
    assert (run.workdir / "app.txt").read_text() == "40\n"
