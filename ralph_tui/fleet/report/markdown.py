"""The report as Markdown. Agent text that could be markup is set as code, where nothing is interpreted."""

import itertools
import re

from ralph_tui.display import plans, proofs
from ralph_tui.display.health import health
from ralph_tui.fleet.report import words
from ralph_tui.fleet.report.entries import Entry, Group, grouped
from ralph_tui.journal.records import Proof
from ralph_tui.system.text import plain

# Backslashes would not do: some renderers make links of bare addresses after they have undone the escapes.
_HARMLESS = re.compile(
    r"""[("'“]*(?:[^\W_]+(?:['’-][^\W_]+)*|[+−≥$]?\d[\dhms]*(?:[.,:/]\d[\dhms]*)*|[→–·?])[)"'”.,;:?!…]*"""
)
_LONGEST_WORD = 60
_BACKTICKS = re.compile("`+")


def render(entries: list[Entry]) -> str:
    blocks = [f"# {words.TITLE}", words.tally(entries)]
    if decisions := words.decisions(entries):
        items = (f"- {code(run_id)}: {text(decision)}" for run_id, decision in decisions)
        blocks += [f"**{plans.DECISIONS}.**", "\n".join(items)]
    for group, members in grouped(entries).items():
        blocks += _overview(group, members)
    for entry in entries:
        blocks += _section(entry)
    return "\n\n".join(blocks)


def text(outside: str) -> str:
    """Return untrusted text, made safe for the middle of a line."""
    parts = words.stretches(" ".join(plain(outside).split()))
    return "".join(code(part) if is_code else _prose(part) for part, is_code in parts)


def _prose(outside: str) -> str:
    # Signs next to a stretch of code stay as they are, or the two would run together.
    middle = outside.lstrip(").,;:?” ")
    before, after = outside.removesuffix(middle), middle[len(middle.rstrip("(“ ")) :]
    stretches = itertools.groupby(middle.removesuffix(after).split(), key=_is_harmless)
    safe = " ".join(
        " ".join(run) if harmless else _code_in_prose(" ".join(run)) for harmless, run in stretches
    )
    return before + safe + after


def _code_in_prose(words: str) -> str:
    """Set words as code, without the full stop or comma that follows them."""
    bare = words[:-1] if re.search(r"\w[.,;]$", words) else words
    return code(bare) + words[len(bare) :]


def code(outside: str) -> str:
    content = " ".join(plain(outside).split()) or " "
    fence, gap = _fence(content, 1), " " if "`" in content else ""
    return f"{fence}{gap}{content}{gap}{fence}"


def _is_harmless(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and _HARMLESS.fullmatch(word) is not None


def block(outside: str, language: str) -> str:
    content = plain(outside)
    return f"{_fence(content, 3)}{language}\n{content}\n{_fence(content, 3)}"


def _fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(content))])


def _overview(group: Group, members: list[Entry]) -> list[str]:
    lines = (
        f"- {health(entry.run)} {code(words.title(entry.run))}: {text(words.gist(entry))}"
        for entry in members
    )
    return [f"**{group.title}.** {group.meaning}".rstrip(), "\n".join(lines)]


def _section(entry: Entry) -> list[str]:
    run = entry.run
    (of_answer, answer), commands = words.answer(entry), words.commands(entry)
    of_tasks, tasks = words.tasks(run)
    parts = {
        "Proof": "\n".join(map(proof_item, proofs.of(run))),
        "Look at": "\n".join(f"- {code(pointer.path)}" for pointer in proofs.to_look_at(run)),
        "Failing": _failing(entry),
        "Flags": "\n".join(
            f"- **{flag.kind}** ({words.flag_title(flag)}): {text(flag.evidence)}" for flag in run.flags
        ),
        of_tasks: "\n".join(f"- {code(task.replace('`', ''))}: {text(why)}" for task, why in tasks.items()),
        "Open question": run.question and block(run.question, "text"),
        of_answer: answer and block(answer, "text"),
        "Files changed": _files(entry),
        "Next": commands and block("\n".join(commands), "sh"),
    }
    return [
        f"## {health(run).sign} {text(run.name)} ({code(run.id)})",
        "\n".join(f"- **{label}:** {text(value)}" for label, value in words.facts(entry).items()),
        *(f"### {title}\n\n{body}" for title, body in parts.items() if body),
    ]


def proof_item(proof: Proof) -> str:
    return f"- {proofs.sign(proof)} **{proofs.name(proof)}:** {text(proof.detail)}"


def _failing(entry: Entry) -> str:
    shown, note = words.failing(entry)
    items = ("- " + ": ".join(map(code, failure.gist)) for failure in shown)
    return "\n\n".join(filter(None, ["\n".join(items), note]))


def _files(entry: Entry) -> str:
    shown = entry.files[: words.FILES_SHOWN]
    lines = (f"- {code(file.path)} {words.line_counts(entry, file)}" for file in shown)
    return "\n\n".join(filter(None, ["\n".join(lines), text(words.files_note(entry) or "")]))
