"""From the key that accepts to the answer: the dialog, the request, and the question about a weakened run."""

from msgspec.structs import replace

from ralph_tui.landing.accept import Accept, Accepted, Preview, PreviewAccept
from ralph_tui.landing.publish import OpenPullRequest
from ralph_tui.remote import machines
from ralph_tui.remote.machines import carry_out
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.accept import AcceptDialog
from ralph_tui.ui.dialogs.questions import Choice, Question, ask


def offer(app: BaseApp, request: Accept, what: str) -> None:
    """`request` says which part of the work is meant, and `what` says so in words."""
    is_whole = not (request.where or request.paths)

    def show(preview: Preview) -> None:
        dialog = AcceptDialog(preview, what, is_whole)
        app.push_screen(dialog, lambda way: _go_on(app, request, dialog, way))

    app.fetch(lambda: machines.do(PreviewAccept(request.run, not is_whole)), show)


def open_pull_request(app: BaseApp, run_id: str) -> None:
    app.do(lambda: carry_out(OpenPullRequest(run_id)), "Checking and pushing…")


def _go_on(app: BaseApp, request: Accept, dialog: AcceptDialog, way: str | None) -> None:
    commit = replace(request, message=dialog.message, hooks=dialog.runs_hooks)
    match way:
        case "commit":
            _send(app, commit)
        case "keep-commits":
            _send(app, replace(commit, message=None, keep_commits=True))
        case "stage":
            _send(app, replace(request, commit=False))
        case "branch":
            question = Question("Accept onto a new branch", "Its name")
            app.push_screen(question, lambda name: _send(app, replace(commit, branch=name)) if name else None)
        case "pull-request":
            open_pull_request(app, request.run)


def _send(app: BaseApp, request: Accept) -> None:
    def attempted(result: Accepted) -> None:
        words = request.describe(result)
        if not result.weakened:
            app.tell(words)
            return
        choice = Choice("Accept a weakened run?", words, {"": "No", "yes": "Accept it all the same"})
        ask(app, choice, lambda _: carry_out(replace(request, force=True)), "Accepting…")

    app.tell("Accepting…")
    app.fetch(lambda: machines.do(request), attempted)
