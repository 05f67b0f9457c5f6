"""Prompts that were written for other loop tools."""

import pytest

from ralph_tui.brief import other_tools
from ralph_tui.brief.source import BriefSource
from ralph_tui.system.errors import InputError


def source(front, task="Go."):
    return BriefSource("PROMPT.md", f"---\n{front}\n---\n{task}\n")


@pytest.mark.parametrize(
    ("front", "passed_over"),
    [
        ("description: Keeps the manual\nenabled: true", ["description", "enabled"]),
        ("task: Build a parser\ntest_command: npm test", ["test_command", "task"]),
        ("Argument-Hint: '[x]'\nallowed-tools: [Read]", ["argument_hint", "allowed_tools"]),
        ("tags: [a, b]\nsquad: {lead: x}", ["tags", "squad"]),
    ],
)
def test_descriptive_keys_are_passed_over_and_ours_still_hold(front, passed_over):
    given = source(f"{front}\nretry: 7")
    assert (given.passed_over(), given.resolve().retry, given.resolve().task) == (passed_over, 7, "Go.")


@pytest.mark.parametrize(
    "key", ["chekc", "retries", "timeout", "max_cost", "forbidden", "deny_paths", "budgt"]
)
def test_a_near_miss_is_an_error_even_beside_a_descriptive_key(key):
    with pytest.raises(InputError, match=f"line 3: unknown key {key}"):
        source(f"description: x\n{key}: 1").resolve()


def test_a_brief_of_our_own_has_no_unknown_key():
    with pytest.raises(InputError, match="unknown key squad"):
        source("retry: 1\nsquad: x").resolve()


@pytest.mark.parametrize(
    ("front", "task", "promises"),
    [
        (
            "",
            "Say <promise> ALL  GREEN </promise>, I said <promise>ALL GREEN</promise>",
            {"DONE", "ALL GREEN"},
        ),
        ("", "<promise>COMPLETE</promise> or else <promise>BLOCKED</promise>", {"DONE", "COMPLETE"}),
        ("", "If stuck, say <promise>NEEDS_HUMAN</promise>", {"DONE"}),
        (
            "",
            "<promise>ALL_ERRORS_FIXED</promise> or <promise>FAILED</promise>",
            {"DONE", "ALL_ERRORS_FIXED"},
        ),
        (
            "",
            "<promise>NO FAILURES</promise> or <promise>ERRORS NOT FIXED</promise>",
            {"DONE", "NO FAILURES"},
        ),
        ("", "<promise>HELPERS MOVED</promise> or <promise>NeedsHelp</promise>", {"DONE", "HELPERS MOVED"}),
        ("", "<promise>FAILED_TO_COMPLETE</promise>", {"DONE"}),
        ("", "<promise>RETRYING</promise>", {"DONE"}),
        ("", "<promise>{{promise}}</promise>", {"DONE"}),
        ("", "<promise>STORY</promise>, at last <promise>ALL</promise>", {"DONE"}),
        ("completion_promise: ALL", "After each, <promise>STORY</promise>", {"ALL"}),
    ],
)
def test_a_sole_promise_in_the_text_is_heard(front, task, promises):
    assert source(front, task).resolve().promises == promises


@pytest.mark.parametrize(
    ("task", "is_found"),
    [
        ("Set EXIT_SIGNAL: true when finished", True),
        ("Finish with <ralph>COMPLETE</ralph>", True),
        ("Output LOOP_COMPLETE at the end", True),
        ("<<<TOOL:ALL_TASKS_DONE>>>", True),
        ('When finished, reply with "ALL DONE".', True),
        ("Then create a file named .ralph/STOP", True),
        ("Output <promise>COMPLETE</promise>", False),
        ("Mark each task DONE, and print the totals when done.", False),
        ("Write tests for Status.COMPLETE", False),
    ],
)
def test_another_way_to_stop_is_noticed(task, is_found):
    assert bool(other_tools.other_stop(task)) == is_found
