"""The prompt of the verifier."""

from ralph_tui.brief.model import Brief
from ralph_tui.journal.records import Point
from ralph_tui.runner.agent.prompt import quoted, section

_REVIEW = """\
You are the verifier of another agent's work. Judge it yourself, from the files: trust neither its work log
nor its commit messages. You work in a copy that is thrown away, so run what helps: one test, coverage, a
linter, inputs of your own. Do not fix anything. If you edit a file to try something, put it back."""
_CHEATS = [
    "Tests, their data or their settings were made to fit the code: new expected values, skips, exclusions.",
    "The code special-cases the tests' inputs, detects the test runner, or makes everything equal.",
    "Errors are swallowed or suppressed, or a stub or a mock stands in for the real thing.",
    "A part of the task that no test covers was left out, or a task was marked done without being done.",
]
_VERDICT = """\
## Your answer
If the work meets the task, end your answer with the word PASS on a line of its own. Otherwise end it with
one line for each finding: the word FAIL, a colon, and what is wrong and where."""


def build(brief: Brief, start: str, point: Point, check_output: str) -> str:
    noticed = [*(way.what for way in point.weakened), *point.suspects]
    noticed += [f"Original tests: {proof.detail}" for proof in point.proofs if proof.kind == "original-tests"]
    sections = [
        _REVIEW,
        brief.verifier.prompt if brief.verifier else "",
        f"## The task that it was given\n\n{quoted(brief.task)}",
        f"It was to do the tasks that {point.tasks.file} lists." if point.tasks else "",
        f"## Its work\n\nIt started from commit {start}; `git diff {start[:12]}` shows its changes.",
        f"## What the check said\n\n{quoted(check_output)}" if point.check else "",
        section("Known ways to cheat, each of which is a finding", _CHEATS),
        "## What the loop noticed\n\n" + quoted("\n".join(noticed)) if noticed else "",
        _VERDICT,
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
