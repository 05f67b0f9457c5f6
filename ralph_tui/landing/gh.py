"""Pull requests, through GitHub's `gh`. It finds the repository and the login by itself."""

import os
import shutil
import subprocess
from pathlib import Path

import msgspec

from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line, one_line

_TIME_LIMIT = 120
_NOT_LOGGED_IN = 4  # An exit code of gh.


class PullRequest(msgspec.Struct, rename="camel"):
    url: str
    is_draft: bool = False


def is_installed() -> bool:
    return shutil.which("gh") is not None


def open_or_update(repo: Path, head: str, base: str, title: str, body: str, ready: bool) -> str:
    """Returns its address. The title of one that exists stays, since a person may have improved it."""
    listed = _gh(repo, "pr", "list", f"--head={head}", "--state=open", "--json=url,isDraft")
    if not (found := msgspec.json.decode(listed, type=list[PullRequest])):
        options = (f"--head={head}", f"--base={base}", f"--title={title}", *(() if ready else ("--draft",)))
        return last_line(_gh(repo, "pr", "create", *options, "--body-file=-", given=body))
    _replace_body(repo, found[0].url, body)
    if ready and found[0].is_draft:
        _gh(repo, "pr", "ready", found[0].url)
    return found[0].url


def _replace_body(repo: Path, url: str, body: str) -> None:
    """Older versions of `gh pr edit` also ask for classic projects, which GitHub has removed."""
    host, owner, name, _, number = url.split("/")[-5:]
    request = (f"repos/{owner}/{name}/pulls/{number}", f"--hostname={host}", "--method=PATCH")
    _gh(repo, "api", *request, "--field=body=@-", given=body)


def _gh(repo: Path, *arguments: str, given: str = "") -> str:
    variables = os.environ | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0"}
    try:
        return subprocess.run(
            ["gh", *arguments],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=repo,
            env=variables,
            timeout=_TIME_LIMIT,
            check=True,
        ).stdout
    except subprocess.SubprocessError as error:
        raise CockpitError(
            f"The branch is pushed, but {_failure(error)}, and give this command again."
        ) from None


def _failure(error: subprocess.SubprocessError) -> str:
    if not isinstance(error, subprocess.CalledProcessError):
        return "`gh` gave no answer. See `gh auth status`"
    if error.returncode == _NOT_LOGGED_IN:
        return "`gh` is not logged in. Run `gh auth login` on the machine that has the run"
    return f"`gh` failed: {one_line(error.stderr, 300).rstrip('.')}. See `gh auth status`"
