"""An agent's tool calls and their results, in a few words each."""

import difflib
import re

from ralph_tui.agents.fields import Fields, Json
from ralph_tui.system.text import last_line, one_line, plain

_DURATION = re.compile(r"\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b")
_LONGEST_DETAIL = 3000
_TARGET_FIELDS = "command file_path filePath notebook_path pattern dir_path path url query description skill"


def describe_call(given: Json, workdir: str) -> str:
    target = next((str(given[field]) for field in _TARGET_FIELDS.split() if given.get(field)), "")
    target = one_line(target.replace(f"{workdir}/", "") if workdir else target, 300)
    if (edit := _edit_in(given)) is None:
        return target
    added, removed = _lines_changed(*edit)
    return f"{target}  +{added} −{removed}"


def call_in_full(given: Json) -> str:
    """Return a call's diff, command or prompt. It is empty when the one-line description says it all."""
    if edit := _edit_in(given):
        changed = difflib.unified_diff(edit[0].splitlines(), edit[1].splitlines(), lineterm="")
        return abridged("\n".join(list(changed)[3:]))
    whole = str(given.get("command") or given.get("prompt") or "")
    return abridged(whole) if "\n" in whole.strip() or len(whole) > 200 or "prompt" in given else ""


def abridged(text: str) -> str:
    half = _LONGEST_DETAIL // 2
    return plain(text if len(text) <= _LONGEST_DETAIL else f"{text[:half]}\n…\n{text[-half:]}").strip("\n")


def result_text(block: Fields) -> str:
    if isinstance(block.raw.get("content"), list):
        return "\n".join(part.text("text", "") for part in block.parts("content"))
    return block.text("content", "")


def describe_result(given: Json, text: str, failed: bool) -> str:
    """Describe a call's result in one line. It is empty when the call says it all."""
    if "command" in given:
        return last_line(text).strip("= ") or "no output"
    return one_line(text.replace("<tool_use_error>", "").replace("</tool_use_error>", "")) if failed else ""


def digest(given: Json, result: str) -> int:
    """Return a hash of a call and its result.

    It leaves out how long a command took, and the agent's own caption for it.
    """
    asked = sorted((field, str(value)) for field, value in given.items() if field != "description")
    return hash((*asked, _DURATION.sub("", result)))


def _edit_in(given: Json) -> tuple[str, str] | None:
    """Return the old and the new text of a call that edits a file, or None for any other call."""
    new = next((given[field] for field in ("new_string", "newString", "content") if field in given), None)
    if not isinstance(new, str) or given.keys().isdisjoint(("file_path", "filePath")):
        return None
    return str(given.get("old_string") or given.get("oldString") or ""), new


def _lines_changed(old: str, new: str) -> tuple[int, int]:
    before, after = old.splitlines(), new.splitlines()
    kept = sum(block.size for block in difflib.SequenceMatcher(None, before, after).get_matching_blocks())
    return len(after) - kept, len(before) - kept
