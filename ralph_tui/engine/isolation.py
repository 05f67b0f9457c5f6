"""The variables that keep one copy of a project from using the servers, packages and builds of another."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ralph_tui.guard.sandbox import places
from ralph_tui.system.digest import digest
from ralph_tui.system.files import read_if_present
from ralph_tui.system.text import slug

COMPOSE_PROJECT = "COMPOSE_PROJECT_NAME"
# Set for all projects, each of these would serve one tree's build or packages to another.
_SHARED_FOLDERS = {
    "CARGO_TARGET_DIR": "target",
    "CARGO_BUILD_TARGET_DIR": "target",
    "CARGO_BUILD_BUILD_DIR": "target",
    "UV_PROJECT_ENVIRONMENT": ".venv",
}
# uv and pnpm hard-link packages to their cache. An edit to one would reach every later installation.
_PNPM_IMPORT = ("npm_config_package_import_method", "pnpm_config_package_import_method")


def variables_for(folder: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """Return what to set in a worktree of ours, besides the inherited variables."""
    variables = {COMPOSE_PROJECT: inherited.get(COMPOSE_PROJECT) or compose_project(folder)}
    for name, own in _SHARED_FOLDERS.items():
        if Path(inherited.get(name, "")).is_absolute():
            variables[name] = str(folder / own)
    if _has_shared_cargo_folder(inherited):
        variables["CARGO_TARGET_DIR"] = str(folder / "target")
    if inherited.get("UV_LINK_MODE") != "clone":
        variables["UV_LINK_MODE"] = "copy"
    if places.uses_pnpm(folder):  # npm would warn of a setting that it does not know.
        variables |= dict.fromkeys(_PNPM_IMPORT, "clone-or-copy")
    return variables


def compose_project(folder: Path) -> str:
    """Return a name that only this folder has. Compose would take the last part of its path."""
    return f"{slug(folder.name)}-{digest(os.fsencode(folder), 6)}"


def take_down_containers(folder: Path) -> None:
    """Remove what Compose has made under this folder's own project name, which nothing else would remove."""
    has_compose_file = any(folder.glob("*compose*.y*ml")) or any(folder.glob("*/*compose*.y*ml"))
    if os.environ.get(COMPOSE_PROJECT) or not has_compose_file:
        return
    # With no Compose file, it goes by the project's label. A file could name a volume of the user's.
    command = ["docker", "compose", "--project-name", compose_project(folder), "down", "--volumes"]
    variables = {name: value for name, value in os.environ.items() if name != "COMPOSE_FILE"}
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, cwd="/", env=variables, input=b"", capture_output=True, timeout=60)


def with_own_venv(variables: dict[str, str], venv: Path) -> dict[str, str]:
    """Return the variables with the worktree's `venv` in place of the user's active environment.

    That one imports the checkout's code, and `pip` or `uv` would install into it.
    """
    own, inherited = [str(venv / "bin")], os.get_exec_path(variables)
    path = own + inherited if variables.get("VIRTUAL_ENV") else inherited + own
    kept = {name: value for name, value in variables.items() if name != "VIRTUAL_ENV"}
    return kept | {"PATH": os.pathsep.join(path)}


def _has_shared_cargo_folder(inherited: Mapping[str, str]) -> bool:
    home = Path(inherited.get("CARGO_HOME") or Path.home() / ".cargo")
    return b"target-dir" in (read_if_present(home / "config.toml") or b"")
