"""The wizard's steps, and the fields of each."""

from typing import Literal, NamedTuple

from ralph_tui.agents.catalog import BUILT_IN

Form = Literal["line", "commas", "lines", "prose", "paths", "choice"]


class Field(NamedTuple):
    key: str
    """A key of the brief; with a dot, a key within one; with a capital, a section of its text."""
    label: str
    form: Form = "line"
    hint: str = ""
    choices: tuple[str, str] = ("", "")
    """For a choice: the words for off and for on."""
    is_on_by_default: bool = False
    only_if_set: bool = False
    """Whether the field is shown only in briefs that set its key, because few do."""


class WizardStep(NamedTuple):
    title: str
    about: str
    fields: tuple[Field, ...] = ()


START = WizardStep("Start", "What do you want to start from?")
FINISH = WizardStep("Finish", "Your code stays as it is until you accept a run.")
STEPS = (
    START,
    WizardStep(
        "Role",
        "Who is the agent, and what must it know? It starts afresh in every iteration.",
        (
            Field("Role", "Role and background", "prose"),
            Field("agent", "Agent", hint=" ".join(agent.name for agent in BUILT_IN)),
            Field("agent_command", "Command", hint="for agent custom: the program"),
            Field("model", "Model", hint="default", only_if_set=True),
        ),
    ),
    WizardStep(
        "Goal",
        "One goal, with an end that you can name.",
        (
            Field("Goal", "The goal", "prose", "Make the tests in tests/dates/ pass."),
            Field("tasks", "Task list", hint="none, or TODO.md"),
            Field("branch", "Branch", only_if_set=True),
            Field("upstream", "Rebase onto", only_if_set=True),
        ),
    ),
    WizardStep(
        "Allowed",
        "What may change? A change elsewhere is undone.",
        (Field("allowed_paths", "Paths, with commas between", "paths", "all files"),),
    ),
    WizardStep(
        "Forbidden",
        "What must not change? Forbidden wins.",
        (
            Field("forbidden_paths", "Paths, with commas between", "paths", "none"),
            Field("Forbidden", "Other rules", "prose"),
        ),
    ),
    WizardStep(
        "Commands",
        "It works in a copy without ignored files.",
        (
            Field("setup", "Setup: a command on each line", "lines", "none, or npm ci"),
            Field("copy", "Git-ignored files to copy in", "commas", "none, or .env"),
            Field(
                "allowed_commands", "Allowed commands, with commas between", "commas", "all but the dangerous"
            ),
            Field(
                "sandbox",
                "Sandbox",
                "choice",
                choices=("Off", "On: your own files are safe"),
                is_on_by_default=True,
            ),
        ),
    ),
    WizardStep(
        "Acceptance",
        "A check that fails today proves the work.",
        (
            Field("check", "The check: a command on each line", "lines", "pytest -q"),
            Field(
                "verifier",
                "Who verifies the result?",
                "choice",
                choices=("The check, and then you", "Also a second agent, which reviews it"),
            ),
            Field("final_check", "The final check, which the agent never sees", "lines", only_if_set=True),
            Field("Acceptance", "What else must hold", "prose"),
            Field("metric.command", "Or a number", hint="a command that prints one to improve"),
            Field("metric.goal", "Its goal", hint="max, or min"),
            Field("metric.target", "Its target", hint="none"),
            Field("metric.repeat", "Measurements", hint="1; more for timings", only_if_set=True),
        ),
    ),
    WizardStep(
        "Limits",
        "The first one that is reached ends the run.",
        (
            Field("duration", "Working time", hint="2h"),
            Field("max_iterations", "Iterations", hint="50"),
            Field("budget", "Dollars", hint="none"),
            Field("retry", "Retries in a row", hint="3"),
            Field("max_files", "Files changed", hint="none"),
            Field("max_lines", "Lines changed", hint="none"),
            Field("every", "Every", only_if_set=True),
            Field("precondition", "Precondition", "lines", only_if_set=True),
        ),
    ),
    FINISH,
)
FIELDS = {field.key: field for step in STEPS for field in step.fields}
ENDINGS = {
    "start": "Save and start the loop",
    "dry-run": "Save and dry run: it only plans",
    "save": "Save only",
}
