"""What a prompt that was written for another loop tool may hold, so that it starts as it is."""

import difflib
import re
from collections.abc import Collection

_DESCRIPTIVE_KEYS = """
    description title summary purpose author authors owner credit license version date created updated tags
    labels category type kind id slug status priority enabled disabled active emoji icon color aliases source
    url argument_hint allowed_tools hide_from_slash_command_tool disable_model_invocation user_invocable
    alwaysapply applyto globs iteration started_at session_id test_command
""".split()
_NEAR_MISS = 0.6
_PROMISE = re.compile(r"<promise>([^<]{1,200})</promise>")
# Some prompts have the agent promise that it is not finished, or show the tag with a placeholder.
_NO_CLAIM = re.compile(
    r"(?i)\b(?:block(?:ed|ers?|ing)?|stuck|abort\w*|cancel\w*|incomplete|unfinished|continu\w+|next"
    r"|retry\w*|help|decide|a?wait\w*|(?:in)?progress|not|cannot|needs?|needed)\b|[{}$…]|\.\.\.|^\s*$"
)
_FAULT = re.compile(r"(?i)fail|error")
_FAULT_IS_GONE = re.compile(r"(?i)\b(?:no|zero|0|free|fixed|resolved|gone|handled)\b")
_OTHER_STOP = re.compile(
    r"EXIT_SIGNAL|<<<[\w:]{3,40}>>>|<(?!promise)(\w{1,20})>\s*(?:COMPLETED?|DONE)\s*</\1>"
    r"|\b(?:LOOP|RALPH|ALL|TASKS?|PROJECT|WORK)[A-Z_]{0,20}_(?:COMPLETED?|DONE|FINISHED)\b"
    r"|(?i:\b(?:output|print|say|emit|(?:reply|respond|answer|end)(?: \w+){0,2} with))"
    r"(?: exactly| only| the (?:word|text|line|string))?:? "
    r"[\"'`*]*(?:[A-Z]+ ){0,2}(?:COMPLETED?|DONE|FINISHED)\b"
    r"|(?i:\b(?:create|touch|write)(?: \w+){0,4}) [\"'`]*(?:[\w.-]{1,40}/)?(?:DONE|STOP|COMPLETE|\.done)\b"
)


def keys_to_pass_over(written: Collection[str], ours: Collection[str], has_title: bool) -> list[str]:
    """Return the keys to ignore because they are another tool's.

    Unknown keys pass only if a descriptive key or a title shows that the file was written for another tool.
    """
    unknown = [name for name in written if name not in ours]
    if not (has_title or any(name in _DESCRIPTIVE_KEYS for name in unknown)):
        return []
    passing = [name for name in unknown if name in _DESCRIPTIVE_KEYS or not _is_near_miss(name, ours)]
    return [*passing, *(["task"] if has_title else [])]


def _is_near_miss(name: str, ours: Collection[str]) -> bool:
    """Tell whether a name looks like one of our keys.

    Ignoring a misspelt limit would leave the run without it.
    """
    is_part = any(name in key.split("_") for key in ours)
    return is_part or name.startswith("max") or bool(difflib.get_close_matches(name, ours, cutoff=_NEAR_MISS))


def promises_in(task: str) -> list[str]:
    return sorted({" ".join(words.split()) for words in _PROMISE.findall(task)})


def sole_promise(task: str) -> str | None:
    """Return the promise with which the task has the agent say that it is finished, if there is just one."""
    claims = [promise for promise in promises_in(task) if _is_claim(promise)]
    return claims[0] if len(claims) == 1 else None


def _is_claim(promise: str) -> bool:
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", promise)
    has_fault = _FAULT.search(words) and not _FAULT_IS_GONE.search(words)
    return not (has_fault or _NO_CLAIM.search(words))


def other_stop(task: str) -> str | None:
    """Return the words that tell the agent to end the loop with another tool's signal, which we ignore."""
    found = _OTHER_STOP.search(task)
    return found and found[0]
