"""What the copy key offers."""

from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.summary import Summary
from ralph_tui.system import tmux
from ralph_tui.system.text import one_line, plain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Choice
from ralph_tui.ui.pages.entries import Entry


def offer(app: BaseApp, run: Summary, at_hand: dict[str, str]) -> None:
    """Ask what to copy. `at_hand` holds what the user is looking at, by label, and is offered first."""
    failing = run.current.failing if run.current else ()
    of_run = {
        "path": run.workdir,
        "branch": run.branch,
        "failures": "\n".join(failing),
        "reason": run.reason,
        "pull req": run.pull_request,
        "run id": run.id,
    }
    texts = {label: text for label, text in (at_hand | of_run).items() if text}
    options = {label: f"{label:<9}{one_line(text)}" for label, text in texts.items()}
    app.push_screen(Choice("Copy", "", options), lambda label: copy(app, texts[label]) if label else None)


def of_content(picked: Entry | None, detail: Detail | None) -> dict[str, str]:
    kind, _, which = picked.key.partition(":") if picked else ("", "", "")
    check = detail and detail.check
    found = {"output": check.output} if check else {}
    if kind == "failure":
        return {
            "error": f"{which}\n{check.messages.get(which, '') if check else ''}".strip(),
            "test": which,
        } | found
    if kind == "prompt" and check:
        return {"prompt": check.prompt} | found
    return (
        {"file": which.partition(":")[2]} if kind == "file" else {"line": picked.text} if picked else {}
    ) | found


def copy(app: BaseApp, text: str) -> None:
    """Copy text through the terminal, so that it reaches the user's own clipboard over SSH too."""
    app.copy_to_clipboard(text := plain(text))
    app.fetch(lambda: tmux.copy_through_surrounding_tmux(text), lambda _: None)
    app.tell(f"Copied: {one_line(text, 300)}")
