"""Pull requests, through GitHub's `gh`. It finds the repository and the login by itself."""

import os
import shutil
import subprocess
from typing import NamedTuple

import msgspec

from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line, one_line
from ralph_tui.workspace.git import Git

_TIME_LIMIT = 120
_NOT_LOGGED_IN = 4  # An exit code of gh.


class PullRequest(msgspec.Struct, rename="camel"):
    url: str
    is_draft: bool = False


class Wanted(NamedTuple):
    head: str
    owner: str | None
    """The owner of the fork that has the head branch."""
    base: str
    title: str
    body: str
    ready: bool
    replaces_the_title: bool
    """If False, an existing pull request keeps its title, since a person may have improved it."""


class _CannotServeError(Exception):
    """No remote is on GitHub."""


def open_or_update(git: Git, wanted: Wanted) -> str | None:
    """Open or update a pull request, and return its address.

    Return None if there is no `gh`, or it cannot serve the repository.
    """
    if not shutil.which("gh"):
        return None
    try:
        listed = _gh(git, "pr", "list", f"--head={wanted.head}", "--state=open", "--json=url,isDraft")
    except _CannotServeError:
        return None
    if not (found := msgspec.json.decode(listed, type=list[PullRequest])):
        head = f"{wanted.owner}:{wanted.head}" if wanted.owner else wanted.head
        options = (f"--head={head}", f"--base={wanted.base}", f"--title={wanted.title}", "--body-file=-")
        return last_line(
            _gh(git, "pr", "create", *options, *(() if wanted.ready else ("--draft",)), given=wanted.body)
        )
    _rewrite(git, found[0].url, wanted)
    if wanted.ready and found[0].is_draft:
        _gh(git, "pr", "ready", found[0].url)
    return found[0].url


def is_merged(git: Git, url: str | None) -> bool | None:
    """Tell whether a pull request has been merged. Return None if `gh` cannot tell."""
    if not (url and shutil.which("gh")):
        return None
    try:
        state = _gh(git, "pr", "view", url, "--json=state", "--jq=.state").strip()
    except CockpitError:
        return None
    return {"MERGED": True, "OPEN": False, "CLOSED": False}.get(state)


def _rewrite(git: Git, url: str, wanted: Wanted) -> None:
    """Update a pull request's body, and its title if wanted, through `gh api`.

    Older versions of `gh pr edit` also ask for classic projects, which GitHub has removed.
    """
    host, owner, name, _, number = url.split("/")[-5:]
    request = (f"repos/{owner}/{name}/pulls/{number}", f"--hostname={host}", "--method=PATCH")
    title = [f"--raw-field=title={wanted.title}"] if wanted.replaces_the_title else []
    _gh(git, "api", *request, *title, "--field=body=@-", given=wanted.body)


def _gh(git: Git, *arguments: str, given: str = "") -> str:
    variables = os.environ | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0"}
    try:
        return subprocess.run(
            ["gh", *arguments],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=git.folder,
            env=variables,
            timeout=_TIME_LIMIT,
            check=True,
        ).stdout
    except subprocess.SubprocessError as error:
        if arguments[1] == "list" and _cannot_serve(git, error):
            raise _CannotServeError from None
        raise CockpitError(
            f"The branch is pushed, but {_failure(error)}, and give this command again."
        ) from None


def _cannot_serve(git: Git, error: subprocess.SubprocessError) -> bool:
    """Tell whether `gh` failed because no remote is on GitHub.

    It asks for a login before it looks at the remotes, so a missing login can mean that too.
    """
    if not isinstance(error, subprocess.CalledProcessError):
        return False
    is_elsewhere = error.returncode == _NOT_LOGGED_IN and "github" not in git.text("remote", "-v").lower()
    return is_elsewhere or "none of the git remotes" in error.stderr.lower()


def _failure(error: subprocess.SubprocessError) -> str:
    if not isinstance(error, subprocess.CalledProcessError):
        return "`gh` gave no answer. See `gh auth status`"
    if error.returncode == _NOT_LOGGED_IN:
        return "`gh` is not logged in. Run `gh auth login` on the machine that has the run"
    return f"`gh` failed: {one_line(error.stderr, 300).rstrip('.')}. See `gh auth status`"
