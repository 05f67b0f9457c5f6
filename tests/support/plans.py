"""A plan on the test's repository, and what became of it."""

from support.world import Run, git, until, write


def plan_file(world, text, name="PLAN.md"):
    write(world.repo, {name: text})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Plan")


def start_plan(world, text, agent, **keys):
    """In the agent's script, $T is the id of its task."""
    plan_file(world, text, keys.get("tasks", "PLAN.md"))
    return world.start(f"T=$RALPH_TASK\n{agent}", **{"tasks": "PLAN.md", "parallel": 2} | keys)


def states(plan):
    return {child["task"]: child["state"] for child in plan.status["children"]}


def task_reaches(plan, task, state="running"):
    """The task's run."""
    until(lambda: states(plan).get(task) == state, explain=lambda: plan.do("logs").stdout[-3000:])
    return Run(
        plan.world, next(child["run"] for child in plan.status["children"] if child["task"] == task) or ""
    )


def subjects(plan):
    """Of the commits on the tip, oldest first."""
    return git(
        plan.world.repo, "log", "--reverse", "--format=%s", f"main..{plan.status['branch']}"
    ).splitlines()
