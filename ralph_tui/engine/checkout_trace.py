"""Noticing that a check tests the user's checkout instead of the worktree that it runs in."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ralph_tui.engine.shell import Shell
from ralph_tui.evidence import paths
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.system import folders
from ralph_tui.system.files import decode, read_if_present
from ralph_tui.system.text import listing
from ralph_tui.workspace import file_names
from ralph_tui.workspace.git import Git

# Every Python that the check starts loads this. At its exit it lists what it imported, and where it looked.
_TRACER = """\
import atexit, os, sys
def _note(folder=os.path.dirname(__file__)):
    modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    finders = [module for module in modules if str(module.get("__name__")).startswith("__editable__")]
    places = sys.path + [place for finder in finders for place in finder.get("MAPPING", {}).values()]
    for name, found in (("imported", [module.get("__file__") for module in modules]), ("searched", places)):
        with open(os.path.join(folder, name), "ab") as file:
            file.writelines(os.fsencode(os.path.realpath(p)) + b"\\n" for p in found if isinstance(p, str))
atexit.register(_note)
sys.path[:] = [place for place in sys.path if place != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = _this
"""
_BLIND = "so it would never see the agent's work."


class CheckoutTrace:
    """Traces the first check, and later ones for as long as Python could import from the checkout."""

    def __init__(self, repo: Path, workdir: Path) -> None:
        self._repo, self._folder = repo, folders.scratch_folder(workdir) / "trace"
        self._is_needed = repo != workdir

    def traced(self, shell: Shell) -> Shell:
        if not self._is_needed:
            return shell
        folders.make_private_folder(self._folder.parent)
        self._folder.mkdir(exist_ok=True)
        (self._folder / "sitecustomize.py").write_text(_TRACER)
        search = os.pathsep.join(filter(None, [str(self._folder), os.environ.get("PYTHONPATH")]))
        variables = shell.site.extra_variables | {"PYTHONPATH": search}
        return shell._replace(site=shell.site._replace(extra_variables=variables))

    def problem(self, results: Sequence[CommandResult], is_unreadable: bool) -> str | None:
        """Return the cause and the remedy, if the check tests the user's checkout.

        `is_unreadable` says that the first check failed before it could test anything.
        """
        if not self._is_needed:
            return None
        imported, searched = self._take("imported"), self._take("searched")
        commands = "\n".join(result.command for result in results)
        printed = [self._within(result.output) for result in results if not result.passed]
        named = imported.union(*printed)
        tracked = file_names.tracked(Git.at_top(self._repo)) if named or searched else []
        # Tests and scripts that are run from the checkout on purpose are out of the agent's reach.
        code = [p for p in tracked if not paths.is_test(p) and p.rpartition("/")[2] not in commands]
        reachable = [
            p for p in code if p.endswith(".py") and any(f"{p}/".startswith(f"{s}/") for s in searched)
        ]
        self._is_needed = bool(reachable) or "" in searched
        entering = rf"""(?:\bcd|make -C|--prefix)[ =]+["']?{re.escape(str(self._repo))}(?![\w.-])"""
        if re.search(entering, commands) and "pwd" not in commands.lower():
            return f"The check goes to your checkout, {self._repo}, {_BLIND} Take that path out of it."
        if not (strays := sorted(named.intersection(code)) or (reachable if is_unreadable else [])):
            return None
        return (
            f"The check tests your original checkout ({listing(strays, 2)}), as with an editable install, "
            f"{_BLIND} Install the project and the check's tools in setup, and do not copy .venv. Or use "
            "`workspace: in-place`. For example: `setup: python3 -m venv .venv && .venv/bin/pip install -e . "
            "pytest` and `check: .venv/bin/python -m pytest`"
        )

    def _take(self, name: str) -> set[str]:
        """Read and delete one of the tracer's lists. Returns its paths that lie in the checkout."""
        lines = decode(read_if_present(self._folder / name) or b"", errors="replace").split("\n")
        (self._folder / name).unlink(missing_ok=True)
        top = f"{self._repo}/"
        return {
            f"{line}/".removeprefix(top).removesuffix("/") for line in lines if f"{line}/".startswith(top)
        }

    def _within(self, output: str) -> set[str]:
        """Return the checkout's paths that the output gives with a line number, as a stack trace does."""
        return set(re.findall(rf"""{re.escape(str(self._repo))}/([^\s:"']+)(?::|", line )\d""", output))
