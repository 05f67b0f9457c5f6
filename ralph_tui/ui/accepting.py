"""Accepting a run from the cockpit: the dialog, the request, and the question about an objection."""

import secrets
from typing import Any

from msgspec.structs import replace

from ralph_tui.fleet.landing import objections
from ralph_tui.fleet.landing.accept import MAY_BE_YOURS, Accept, Accepted
from ralph_tui.fleet.landing.objections import Objection
from ralph_tui.fleet.landing.preview import CancelRehearsal, Preview, PreviewAccept, Rehearsal, RehearseAccept
from ralph_tui.fleet.landing.publish import OpenPullRequest, Publication
from ralph_tui.fleet.landing.update import Update
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.remote.machines import carry_out
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.accept import AcceptDialog
from ralph_tui.ui.dialogs.questions import Choice, Question, ask
from ralph_tui.ui.sending import send


def offer(app: BaseApp, run: Summary, request: Accept, what: str, up_to: Point | None = None) -> None:
    """Open the accept dialog, and rehearse the accept meanwhile.

    `request` says which part of the work is meant, and `what` says so in words.
    """
    is_whole = not (request.where or request.paths)
    point = up_to or run.current
    is_failing = bool(point and point.check_fails)
    if is_whole and not run.kind.has_worktree:
        what += app.keymap.spelled(f"\n{MAY_BE_YOURS} To choose, accept single files {{accept_file}}.")
    rehearsal = RehearseAccept(request.run, secrets.token_hex(8), request.where, request.paths)

    def show(preview: Preview) -> None:
        def closed(way: str | None) -> None:
            if dialog.rehearsal is None:
                app.fetch(lambda: machines.do(CancelRehearsal(request.run, rehearsal.token)), lambda _: None)
            _go_on(app, request, dialog, way)

        def take(result: Rehearsal) -> None:
            dialog.call_later(dialog.take, result)

        dialog = AcceptDialog(preview, what, is_whole, is_failing, run.kind)
        app.push_screen(dialog, closed)
        app.fetch(lambda: machines.do(rehearsal), take, lambda error: take(Rehearsal("refused", error)))

    app.fetch_for_dialog(lambda: machines.do(PreviewAccept(request.run, not is_whole)), show)


def open_pull_request(app: BaseApp, run_id: str, hooks: bool = True, message: str | None = None) -> None:
    request = OpenPullRequest(run_id, message=message, hooks=hooks)

    def attempted(result: Publication) -> None:
        if result.objections:
            _ask_to_overrule(app, "Push", result.objections, replace(request, force=True))
        else:
            app.tell(request.describe(result))

    app.tell("Checking and pushing…")
    app.fetch(lambda: machines.do(request), attempted)


def _go_on(app: BaseApp, request: Accept, dialog: AcceptDialog, way: str | None) -> None:
    commit = replace(request, message=dialog.message, hooks=dialog.runs_hooks)
    match way:
        case "commit":
            _accept(app, commit)
        case "unchecked":
            _accept(app, replace(commit, check=False))
        case "update":
            send(app, "Updating and checking…", [Update(request.run)])
        case "keep-commits":
            _accept(app, replace(commit, message=None, keep_commits=True))
        case "stage":
            _accept(app, replace(request, commit=False))
        case "branch":
            question = Question("Accept onto a new branch", "Its name")
            app.push_screen(
                question, lambda name: _accept(app, replace(commit, branch=name)) if name else None
            )
        case "pull-request":
            open_pull_request(app, request.run, dialog.runs_hooks, dialog.message)


def _accept(app: BaseApp, request: Accept) -> None:
    def attempted(result: Accepted) -> None:
        if result.objections:
            _ask_to_overrule(app, "Accept", result.objections, replace(request, force=True))
        else:
            app.tell(request.describe(result))

    app.tell("Accepting…")
    app.fetch(lambda: machines.do(request), attempted)


def _ask_to_overrule(app: BaseApp, verb: str, found: list[Objection], forced: RunRequest[Any]) -> None:
    what = {"weakened": "a weakened run", "markers": "conflict markers", "secret": "a secret"}[found[-1].kind]
    choice = Choice(
        f"{verb} {what}?", objections.words_of(found), {"": "No", "yes": f"{verb} it all the same"}
    )
    ask(app, choice, lambda _: carry_out(forced), f"{verb}ing…")
