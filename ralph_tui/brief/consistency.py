"""Keys that are each valid, but cannot hold together."""

from collections.abc import Iterator

from ralph_tui.agents.catalog import AGENTS
from ralph_tui.brief.model import Brief

_WHY_NOT = {
    "budget": "{agent} reports no cost in dollars, so budget could not hold. Use another limit.",
    "max_tokens": "{agent} reports no cost, so max_tokens could not hold. Use duration.",
    "allowed_commands": "{agent}'s commands cannot be checked, so allowed_commands could not hold. "
    "Remove it. The sandbox confines them.",
}


def problems(brief: Brief) -> Iterator[str]:
    for number, part in enumerate(brief.parts, 1):
        prefix = f"phase {number}: " if brief.phases else ""
        for whose, each in part.with_each_agent.items():
            yield from (prefix + whose + problem for problem in _of_agent(each))
        if any("escalate" in responses for responses in part.respond.values()) and not part.escalate:
            yield f"{prefix}respond names escalate, but there is no rung. Add escalate: [{{model: NAME}}]."
        if part.task_checks and not any(each.tasks for each in brief.parts):
            yield f"{prefix}task_checks needs tasks, the list that holds the checks."
    yield from _of_schedule(brief)
    yield from _of_branch(brief)
    if brief.metric:
        yield from _of_metric(brief)
    if brief.mode == "plan":
        yield from _of_planner(brief)
    elif brief.parallel:
        yield from _of_plan(brief)
    elif brief.approved:
        yield "a planner's tests arrive task by task, which needs parallel. For one at a time, set it to 1."
    if brief.mode == "report":
        yield from _of_report(brief)


def _of_agent(brief: Brief) -> Iterator[str]:
    if brief.agent == "custom" and not brief.agent_command:
        yield "agent: custom needs agent_command, the program to run."
    if brief.agent == "custom" and brief.context == "continue":
        yield "a custom agent has no conversation to continue. Use context: fresh."
    for key in AGENTS[brief.agent].unsupported_keys:
        if getattr(brief, key) is not None:
            yield _WHY_NOT[key].format(agent="a custom agent" if brief.agent == "custom" else brief.agent)


def _of_schedule(brief: Brief) -> Iterator[str]:
    if not brief.every:
        return
    if brief.phases:
        yield "every and phases do not go together: a schedule never finishes a phase. Keep one."
    if brief.final_check:
        yield "every and final_check do not go together: a schedule never finishes. Put it into check."
    lacking = [
        *(["a precondition, such as a test that nobody is at work"] if not brief.precondition else []),
        *(["max_files or max_lines"] if brief.max_files is None and brief.max_lines is None else []),
    ]
    if brief.mode == "real" and lacking:
        yield f"a schedule that changes files needs {', and '.join(lacking)}. Or use mode: report."


def _of_branch(brief: Brief) -> Iterator[str]:
    if brief.push and not brief.branch:
        yield "push needs branch, such as origin/fix: the branch to push to."
    if brief.push and brief.commit is False:
        yield "push needs commits to push. Remove commit: false."
    if brief.workspace == "in-place" and (brief.branch or brief.upstream):
        yield f"{'branch' if brief.branch else 'upstream'} needs a worktree. Remove workspace: in-place."
    if brief.upstream and brief.upstream == brief.branch:
        yield "upstream is what branch is rebased onto, such as origin/main. Name another, or remove it."


def _of_report(brief: Brief) -> Iterator[str]:
    for key in ("push", "upstream", "verifier", "final_check", "phases", "tasks", "metric"):
        if getattr(brief, key):
            yield f"mode: report only observes, so {key} has no meaning. Remove one of them."


def _of_planner(brief: Brief) -> Iterator[str]:
    """Yield what `go` would refuse too, before the planner is paid."""
    if not (brief.tasks or "").lower().endswith(".md"):
        yield "mode: plan writes its list in Markdown. Give tasks a name such as PLAN.md."
    if brief.in_place or brief.commit is False:
        yield "mode: plan leads to a commit for each task. Remove workspace: in-place and commit: false."
    for key in ("phases", "every", "push", "upstream", "metric"):
        if getattr(brief, key):
            yield f"mode: plan and {key} do not go together. Remove one of them."


def _of_plan(brief: Brief) -> Iterator[str]:
    if not brief.tasks:
        yield "parallel needs tasks, the list whose tasks are to run side by side."
    if brief.in_place:
        yield "parallel gives each task a worktree. Remove workspace: in-place."
    if brief.commit is False:
        yield "parallel lands each task as a commit. Remove commit: false."
    for key in ("phases", "every", "push", "upstream"):
        if getattr(brief, key):
            yield f"parallel and {key} do not go together. Remove one of them."


def _of_metric(brief: Brief) -> Iterator[str]:
    if brief.in_place:
        yield "metric discards iterations, which could take your own edits too. Remove workspace: in-place."
    for key in ("tasks", "phases", "every", "push", "require_claim"):
        if getattr(brief, key):
            yield f"metric and {key} do not go together. Remove one of them."
