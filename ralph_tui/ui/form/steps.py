"""The form's steps, and the fields of each."""

from typing import Literal, NamedTuple

Shape = Literal["line", "commas", "lines", "prose", "paths", "switch", "menu"]


class Field(NamedTuple):
    key: str
    """A key of the brief; with a dot, a key within one; with a capital, a section of its text."""
    label: str
    shape: Shape = "line"
    hint: str = ""
    """What an empty field shows. For a switch, the words beside it."""
    brief: str = ""
    """How a closed step shows the value, which takes the place of {}."""
    only_if_set: bool = False
    """Whether the field is shown only in briefs that set its key, because few do."""


class Step(NamedTuple):
    title: str
    about: str
    fields: tuple[Field, ...]


STEPS = (
    Step(
        "Goal",
        "one goal, with an end that you can name",
        (
            Field("repository", "In", "menu"),
            Field("source", "From", "menu"),
            Field("Goal", "Goal", "prose", "What is to be done? A large idea can be planned for you.", "{}"),
            Field("Role", "Role", "prose", "Who the agent is, and what it must know"),
            Field("tasks", "Task list", hint="none, or TODO.md", brief="tasks in {}"),
            Field("branch", "Branch", brief="on {}", only_if_set=True),
            Field("upstream", "Rebase on", brief="rebased on {}", only_if_set=True),
        ),
    ),
    Step(
        "Boundaries",
        "a change outside them is undone",
        (
            Field("allowed_paths", "Allowed", "paths", "all files; or paths, with commas", "only {}"),
            Field("forbidden_paths", "Forbidden", "paths", "none; or paths, with commas", "never {}"),
            Field("Forbidden", "Rules", "prose", "What else it must not do"),
            Field("allowed_commands", "Commands", "commas", "all but the dangerous", "listed commands only"),
            Field("sandbox", "Sandbox", "switch", "keeps your own files safe", "sandbox {}"),
        ),
    ),
    Step(
        "Proof",
        "a check that fails today proves the work",
        (
            Field("check", "Check", "lines", "A command, such as pytest -q", "{}"),
            Field("setup", "Setup", "lines", "none, or npm ci", "after {}"),
            Field("copy", "Copy in", "commas", "no ignored file, or .env", "with {}"),
            Field("verifier", "Verifier", "switch", "a second agent reviews it", "verifier {}"),
            Field("final_check", "Final check", "lines", brief="a final check", only_if_set=True),
            Field("Acceptance", "Also true", "prose", "What else must hold in the end"),
            Field("metric.command", "Number", hint="none, or a command that prints one", brief="number {}"),
            Field("metric.goal", "Its goal", hint="max, or min"),
            Field("metric.target", "Its target", hint="none"),
            Field("metric.repeat", "Measured", hint="1 time; more for timings", only_if_set=True),
        ),
    ),
    Step(
        "Limits",
        "the first one that is reached ends the run",
        (
            Field("agent", "Agent", "menu", brief="{}"),
            Field("agent_command", "Command", hint="the program to run"),
            Field("model", "Model", hint="default", brief="{}"),
            Field("duration", "Time", hint="2h", brief="{}"),
            Field("max_iterations", "Iterations", hint="50", brief="{} iterations"),
            Field("budget", "Dollars", hint="none", brief="${}"),
            Field("retry", "Retries", hint="3 in a row", brief="retry {}"),
            Field("max_files", "Files", hint="any number may change", brief="{} files"),
            Field("max_lines", "Lines", hint="any number may change", brief="{} lines"),
            Field("every", "Every", brief="every {}", only_if_set=True),
            Field("precondition", "Only if", "lines", only_if_set=True),
        ),
    ),
)
FIELDS = {field.key: field for step in STEPS for field in step.fields}
