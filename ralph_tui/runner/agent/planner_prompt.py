"""What a planner is told."""

from ralph_tui.brief.model import Brief
from ralph_tui.journal.state import RunState
from ralph_tui.runner.agent.prompt import Instructions, quoted, section

_JOB = """\
## Your job: plan it, and do not build it

Turn the idea above into a list of tasks, and write the tests that will prove each task. The user reads and
approves both. Then other agents do the tasks unattended, several at once. Each starts afresh in its own
checkout, with the idea, {file}, its own tests, and the work of the tasks that it depends on.

Read the repository first: the code that the idea touches, and how its tests are written, named and run.

You may write only {file} and new test files, with names and places that tests have in this project.
Any other change is undone. If {file} is there and is about something else, replace it.

### The tasks

- Keep each small: one behaviour, a few files, and a result that is useful or harmless on its own. A task
  lands as one commit, and the project's whole check must pass after each.
- Split the work so that tasks which may run together change different files. If many would edit one file,
  such as a list of exports, give that edit to one task, before or after them.
- Make a task depend on another only if it uses what that one adds, or changes the same lines. A needless
  dependency costs time, and a missing one makes the task fail.
- Say what its agent cannot guess: the files to change, each name and signature that its tests use, and
  what happens at the edges. Leave the rest of the design to that agent.
- Plan all of the idea, and nothing beyond it. Make no task for writing tests, for research or for a review.

### The tests

- Give each task new test files of its own. They arrive with that task, and its agent cannot change them.
  So one wrong assertion stops the task: work out every expected value, and run what you write.
- Test behaviour, through the names that the task's text gives. Do not test private helpers, the wording of
  messages, the text of the source, or any other guess at an implementation. Any right solution must pass.
- Cover the usual case, the edges and the errors, so that a stub or a special case cannot pass.
- A task's tests must pass once it and its dependencies are done, and still pass after every later task.
- They must satisfy the project's formatter, linter and type checker, and its own check must find them.
- If tasks share a file of helpers or data, name it under each of them. It must hold no test itself.

### The list

Write {file} in this form. Put no heading between tasks, since that makes them wait, and no box inside one.

    # A title

    ## Decisions

    - What the user has answered or asked for.

    ## Assumptions

    - Each choice that you made for the user, and that they might make otherwise.

    ## Tasks

    - [ ] T1 Parse durations such as 1h30m
      Add `parse_duration(text: str) -> int` to src/app/durations.py. It returns seconds, and raises
      ValueError for any other text.
      Tests: `tests/test_durations.py`
      Check: `python -m pytest -q tests/test_durations.py`
    - [ ] T2 Accept a duration in --timeout (depends on T1)
      …

A task's first line becomes the subject of its commit. Its check is one shell command, run at the top of the
repository, that runs its tests and no others. A task that no test can cover, such as a page of the docs, has
`Tests: none`, and a check that looks for its result.

After your turn, the loop tries each check in a clean checkout of today's code, with only that task's tests
added. The check must run them, and must fail. What does not hold comes back to you."""
_MAY_ASK = """\
### Questions

If the idea leaves open something that would change the plan, and the repository does not settle it, ask
before you write anything. Ask once, and at most five questions. Do not ask what you can look up, or what is
cheap to change later: assume that. End your answer with the questions in exactly this form:

    <blocked>
    1. Should a duration without a unit be accepted?
       a) No, it is an error (recommended)
       b) Yes, as seconds
    2. …
    </blocked>"""
_MAY_NOT_ASK = "Ask no questions. Where the idea leaves something open, choose, and say so under Assumptions."
_HAS_ASKED = (
    "Put the operator's answers and wishes under Decisions, and bring the tasks and the tests in line with "
    "them. Ask again only if you cannot plan without it."
)


def instructions(brief: Brief, state: RunState, last_output: str) -> Instructions:
    has_heard = state.messages.unheard or any(point.blocked for point in state.progress.points)
    asking = _HAS_ASKED if has_heard else _MAY_ASK if brief.questions else _MAY_NOT_ASK
    parts = [_JOB.format(file=brief.list_to_write), asking, _about_the_project(brief)]
    parts.append(_about_the_last_trial(state, last_output))
    closing = [
        f"`ralph-cockpit lint {brief.list_to_write}` shows how the list is read, and what may run together.",
        f"Append an entry to {brief.work_log}: what you learned of the repository, and what is left to do.",
        "When the list and all of its tests are written, end your answer with "
        f"<promise>{brief.completion_promise}</promise> on a line of its own.",
    ]
    return Instructions("\n\n".join(filter(None, parts)), section("Before you finish", closing))


def _about_the_project(brief: Brief) -> str:
    facts = {
        "The project's whole check. Start your tests in the way that it does": "`; `".join(brief.check),
        "Each checkout is prepared with": "`; `".join(brief.setup),
        "The tasks' agents may change only": "`, `".join(brief.allowed_paths),
        "The tasks' agents must not change": "`, `".join(brief.forbidden_paths),
    }
    return section("About the project", [f"{what}: `{value}`" for what, value in facts.items() if value])


def _about_the_last_trial(state: RunState, output: str) -> str:
    tried = next((point.check for point in reversed(state.progress.points) if point.check), None)
    if tried is None:
        return output and f"## What the project's check says today\n\n{quoted(output)}"
    if tried.passed:
        return "## The last trial\n\nEvery check in the list ran, and failed as it should."
    problems = section("What the trial of your plan found", list(tried.failing))
    return f"{problems}\n\nPut each right.\n\n{quoted(output)}".strip()
