"""A planner's plan as the user reads it before `go`. It is Markdown that also reads well as plain text."""

import re
from collections.abc import Iterator, Mapping

from ralph_tui.brief import stored_brief
from ralph_tui.brief.approval import with_plan
from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import order
from ralph_tui.brief.tasks.task import Task
from ralph_tui.display.phrases import check_words
from ralph_tui.evidence.checks import failure_messages
from ralph_tui.evidence.planned import Planned
from ralph_tui.journal.folder import RunFolder
from ralph_tui.proof.task_trials import Attempt
from ralph_tui.system.files import decode
from ralph_tui.system.text import count, last_line, listing, one_line, plain, span

_CHOICES = re.compile(r"(?ims)^#{1,4} +(Assumptions|Decisions)\b[^\n]*\n(.*?)(?=^#|^[-*] \[.\]|\Z)")
# The line in which most tools say why a test fails. Its name alone cannot show a test that is itself broken.
_CAUSE = re.compile(r"(?m)^(?:E +|\s*)((?:\w+\.)*\w*(?:Error|Exception)\b.*: .+|assert .+)")


def text(plan: Planned, attempts: Mapping[str, Attempt], folder: RunFolder) -> str:
    waves, labels = order.waves(plan.tasks), {task.name: task.label for task in plan.tasks}
    brief = with_plan(stored_brief.source_of(folder), len(plan.tasks)).resolve()
    size = f"{count(len(plan.tasks), 'task')} in {count(len(waves), 'wave')}"
    parts = [f"{size}, {brief.parallel} at a time, {_limits(brief)}."]
    for title, body in _CHOICES.findall(plain(decode(plan.content or b"", "replace"))):
        parts += [f"## {title.capitalize()}", body.strip()] if body.strip() else []
    for number, wave in enumerate(waves, 1):
        lines = (line for task in wave for line in _lines(task, attempts[task.name], labels))
        parts += [f"## Wave {number}", "\n".join(lines)]
    return "\n\n".join(parts)


def _limits(brief: Brief) -> str:
    limits = [
        span(brief.duration) if brief.duration else "",
        count(brief.max_iterations, "iteration") if brief.max_iterations else "",
        f"${brief.budget:g}" if brief.budget else "",
    ]
    named = listing(list(filter(None, limits)))
    return (f"within {named}" if named else "with no limit") + ("" if brief.budget else ", at any cost")


def _lines(task: Task, attempt: Attempt, labels: Mapping[str, str]) -> Iterator[str]:
    needs = listing([labels[name] for name in task.needs if name in labels], 20)
    yield f"- {task.name}" + (f" (after {needs})" if needs else "")
    yield f"  - Tests: {', '.join(f'`{path}`' for path in task.tests) or 'none'}"
    output = plain(attempt.result.output).replace(f"{attempt.folder}/", "")
    explained = failure_messages.messages(attempt.result.output, attempt.counted.failing, attempt.folder)
    causes = _CAUSE.findall(output) or [message.partition("\n")[0] for message in explained.values()]
    said = one_line(causes[-1] if causes else last_line(output), 160).replace("`", "'")
    verdict = check_words(attempt.counted) if attempt.counted.errors else "fails"
    yield f"  - Today `{one_line(attempt.result.command)}` {verdict}" + (f": `{said}`" if said else ".")
