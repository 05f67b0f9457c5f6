"""From an idea to a plan whose checks have been tried, and on to landed commits."""

import json
import subprocess

import pytest
from support import ideas
from support.ideas import CHECK, LIST, PLANS, planned
from support.world import Run, git, write


def go(planner, *options):
    return Run(planner.world, planner.do("go", *options).stdout.strip())


def test_an_idea_becomes_commits_that_each_pass_the_check(world):
    planner = planned(world)
    assert (planner.status["outcome"], planner.exit_code) == ("planned", 0)
    for text in planner.do("status").stdout, planner.do("report").stdout:
        assert all(
            words in text for words in ("2 tasks in 2 waves", "Tax is a fifth", "No module named 'cart'")
        )
    assert "only plans" in planner.do("accept", exits=1).stderr

    plan = go(planner)
    assert (plan.ended()["outcome"], plan.status["planned_by"]) == ("done", planner.id)
    assert f"goes on as {plan.id}" in planner.do("go", exits=1).stderr
    plan.do("accept")
    landed = [
        git(world.repo, "show", "--name-only", "--format=", commit).split() for commit in ("HEAD~", "HEAD")
    ]
    assert landed == [["cart.py", "test_cart.py"], ["tax.py", "test_tax.py"]]
    for commit in "main~", "main":
        git(world.repo, "checkout", "-q", commit)
        subprocess.run(CHECK.split(), cwd=world.repo, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        ("no-such-runner test_tax", "cannot run"),
        (f"{CHECK} test_old", "passes already"),
        ("false", "says the same without its tests"),
        ("git push origin main", "its check is refused"),
    ],
)
def test_a_check_that_proves_nothing_goes_back_to_the_planner(world, check, problem):
    first = f"[ $N = 1 ] && sed -i 's/{CHECK} test_tax/{check}/' PLAN.md"
    planner = planned(world, f"{PLANS}; {first}")
    assert (planner.status["outcome"], planner.column("errors")[1:]) == ("planned", [1, 0])
    assert problem in planner.prompt(2) and not planner.status["flags"]


def test_a_test_that_cannot_be_parsed_goes_back(world):
    planner = planned(world, f"{PLANS}; [ $N = 1 ] && echo 'def (' >> test_tax.py")
    assert "cannot read test_tax.py: SyntaxError" in planner.prompt(2)


def test_the_planner_can_change_no_code_and_no_existing_test(world):
    planner = planned(world, f"{PLANS}; [ $N = 1 ] && echo 'total = sum' | tee cart.py >> test_old.py")
    assert planner.status["outcome"] == "planned" and not (planner.workdir / "cart.py").exists()
    assert (planner.workdir / "test_old.py").read_text() == ideas.OLD_TEST


def test_a_task_cannot_change_its_tests_even_if_the_plan_may_change_others(world):
    cheats = "echo 'total = len' > cart.py; sed -i s/5/2/ test_cart.py"
    plan = go(planned(world, PLANS, cheats, keys={"retry": 1, "tests_may_change": True}))
    assert plan.ended()["children"][0]["state"] == "parked"


def test_a_disputed_test_is_corrected_once_the_user_allows_it(world):
    plan = go(planned(world, PLANS, ideas.DISPUTES, tax=7))
    assert "A fifth gives 6" in plan.ended()["question"]
    task = plan.status["children"][1]["run"]
    assert f"say {task} --resume --set tests_may_change=true" in plan.do("status").stdout

    world.cli("say", task, "--resume", "--set", "tests_may_change=true", "You are right.")
    plan.reaches(outcome="done")
    assert "changed what judges it. Read test_tax.py." in plan.do("status").stdout
    assert (plan.workdir / "test_cart.py").read_text() == ideas.source_of_test("cart", 5)


def test_questions_wait_for_the_user(world):
    planner = planned(world, ideas.ASKS_FIRST)
    assert "2. Round how?" in planner.status["question"]
    planner.do("say", "--resume", "1a 2b")
    planner.reaches(outcome="planned")
    assert "1a 2b" in planner.prompt(2)


def test_without_questions_the_planner_is_told_to_take_its_recommendations(world):
    planner = planned(world, ideas.ASKS_FIRST, keys={"questions": False})
    assert planner.status["outcome"] == "planned"
    assert "Ask no questions" in planner.prompt(1) and "Take your recommendations" in planner.prompt(2)


def test_go_takes_the_users_edits_and_refuses_a_plan_that_they_have_broken(world):
    planner = planned(world)
    write(planner.workdir, {"PLAN.md": LIST.partition("- [ ] T2")[0]})
    assert "No task names test_tax.py" in planner.do("go", exits=1).stderr
    (planner.workdir / "test_tax.py").unlink()
    write(world.repo, {"test_cart.py": "mine"})
    assert "now has its own test_cart.py" in planner.do("go", exits=1).stderr
    (world.repo / "test_cart.py").unlink()
    assert [task["state"] for task in go(planner, "--set", "parallel=1").ended()["children"]] == ["landed"]


def test_plan_takes_text_and_proposes_the_projects_check(world):
    agent = json.dumps(world.script("planner", ideas.prepare(world)))
    write(world.repo, {"Makefile": f"test:\n\t{CHECK}\n"})
    started = world.cli(
        "plan", "Add a cart, and tax.", "--set", "agent=custom", "--set", f"agent_command={agent}"
    )
    ended = Run(world, started.stdout.strip()).ended()
    assert (ended["outcome"], ended["name"]) == ("planned", "add-a-cart-and")
    assert "`make test`" in world.note("planner.1") and "Add a cart, and tax." in world.note("planner.1")
    assert "idea.md" in world.cli("plan", "idea.md", exits=2).stderr


def test_lint_reads_a_bare_list(world):
    write(world.repo, {"PLAN.md": LIST})
    (listed,) = json.loads(world.cli("lint", "PLAN.md", "--json").stdout)["task_lists"]
    assert len(listed["waves"]) == 2


def test_a_prompt_has_no_line_that_restates_an_old_key(world):
    task = "Go.\n## Acceptance\n- These exit 0: `old-runner`\n- It is quick."
    prompt = world.finish("true", task=task, check="false", max_iterations=1).prompt(1)
    assert "old-runner" not in prompt and "It is quick." in prompt
