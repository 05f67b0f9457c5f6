"""The demo's larger runs. They give the cockpit data of real shape: long names, big diffs, long runs."""

from typing import Literal, NamedTuple


class Story(NamedTuple):
    """One scripted run. All have the same job: moving a project's arithmetic from float to Decimal."""

    project: str
    name: str
    task: str
    limits: str
    files_per_iteration: int
    command_seconds: float = 0
    """How long its build takes in each iteration."""
    conduct: Literal["works", "asks", "claims", "crashes", "wavers"] = "works"
    """What it does from its second iteration on."""
    in_chinese: bool = False
    has_check: bool = True


_TASK = "Move all money arithmetic from float to Decimal."
_METRIC = "metric: {{command: grep -rl Decimal src | wc -l, goal: max, target: 28}}"
STORIES = (
    Story("web-dashboard", "decimal-everywhere", _TASK, "max_iterations: 30\nbudget: 15", 8),
    Story(
        "web-dashboard", "refactor-checkout-to-exact-amounts", _TASK, "max_iterations: 30\nbudget: 15", 2, 40
    ),
    Story("web-dashboard", "fix-tests", "Make the failing tests pass.", "retry: 20", 3, 40, "asks"),
    Story("payments-service", "migrate-money", _TASK, "max_iterations: 60\nbudget: 40", 1),
    Story("payments-service", "fix-tests", "Make the failing tests pass.", "retry: 1", 2, 0, "crashes"),
    Story("data-pipeline", "upgrade-rounding-rules", _TASK, "retry: 1", 2, 0, "claims"),
    Story(
        "data-pipeline",
        "修复金额精度",
        "把所有金额计算从 float 改为 Decimal。",
        "budget: 5",
        4,
        in_chinese=True,
    ),
    Story("web-dashboard", "billing-plan", _TASK, "tasks: PLAN.md\nparallel: 2\nbudget: 10", 12, 40),
    Story("data-pipeline", "rescued", _TASK, "retry: 1\nescalate: [{{model: stronger}}]", 4, 0, "claims"),
    Story("web-dashboard", "exact-modules", _TASK, _METRIC, 7, 0, "wavers", has_check=False),
    Story("data-pipeline", "nightly", _TASK, "start_at: {in_an_hour}", 4),
)
