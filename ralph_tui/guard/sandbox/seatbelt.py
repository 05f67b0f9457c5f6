"""The sandbox of macOS: a profile for `sandbox-exec`, in which the last rule that matches decides."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from subprocess import Popen
from typing import Any

from ralph_tui.guard.sandbox.kind import Sandbox, UnavailableError
from ralph_tui.guard.sandbox.rules import Access, Rules

_ALWAYS = (
    "(version 1)",
    "(allow default)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
    # Each of these has the system start a program, which would not be confined.
    "(deny appleevent-send lsopen job-creation)",
    "(deny file-write* file-mount)",
    '(allow file-write* (subpath "/dev"))',
)
_READ_ONLY = "(allow file-read* (subpath {0})) (deny file-write* (subpath {0}))"
_RULES = {
    Access.WRITE: "(allow file-read* file-write* (subpath {0}))",
    Access.READ: _READ_ONLY,
    Access.SETTING: _READ_ONLY,
    Access.HIDDEN: "(deny file-read-data file-write* (subpath {0}))",
    Access.SOCKETS: "(deny network-outbound (remote unix-socket (subpath {0})))",
}


class Seatbelt(Sandbox):
    name = "sandbox-exec"

    def __init__(self) -> None:
        self._program = shutil.which(self.name) or ""
        if not self._program:
            raise UnavailableError("sandbox-exec is missing.")

    def start(self, rules: Rules, command: Sequence[str], **options: Any) -> Popen[bytes]:
        lines = [(_RULES[access], path) for path, access in rules.paths.items()]
        # A rule goes by the path, so it would not follow a file whose folder is renamed.
        guarded = (path for path, access in rules.paths.items() if access is not Access.WRITE)
        above = sorted({str(folder) for path in guarded for folder in Path(path).parents})
        lines += (("(deny file-write-unlink (literal {0}))", folder) for folder in above)
        values, profile = list[str](), list(_ALWAYS)
        # The paths are parameters, which need no escaping.
        for number, (rule, path) in enumerate(lines):
            values += ["-D", f"PATH{number}={path}"]
            profile.append(rule.format(f'(param "PATH{number}")'))
        return Popen([self._program, *values, "-p", "\n".join(profile), *command], **options)

    def explain(self, failure: str) -> str:
        return f"{super().explain(failure)} It does not work within another sandbox."
