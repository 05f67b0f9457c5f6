"""Where the product keeps things. Nothing here creates a folder unless its name says so."""

import os
import tempfile
from pathlib import Path

import platformdirs

from ralph_tui.system.digest import digest
from ralph_tui.system.errors import CockpitError

APP = "ralph-cockpit"
HOME_VARIABLE = "RALPH_COCKPIT_HOME"
HOMEBREW = ("/opt/homebrew/bin", "/usr/local/bin")


def state_folder() -> Path:
    return _chosen_home() or platformdirs.user_state_path(APP).resolve()


def work_folder() -> Path:
    """Return where projects are built: the state folder, unless the system has put a space in its path.

    macOS does, and a space breaks many a Makefile and script.
    """
    state = state_folder()
    if _chosen_home() or " " not in str(state):
        return state
    spaceless = (Path.home() / ".local/state" / APP).resolve()
    return state if " " in str(spaceless) else spaceless


def for_work(path: Path) -> Path:
    """Return where a path in the state folder goes in the work folder. One that exists stays where it is."""
    state, work = state_folder(), work_folder()
    is_moved = work != state and path.is_relative_to(state) and not path.exists()
    return work / path.relative_to(state) if is_moved else path


def config_file() -> Path:
    return (_chosen_home() or platformdirs.user_config_path(APP)) / "config.yaml"


def demo_folder() -> Path:
    return state_folder() / "demo"


def message_history() -> Path:
    return state_folder() / "messages.json"


def socket_path(name: str, longest: int) -> Path:
    beside_state = state_folder() / name
    if len(os.fsencode(beside_state)) <= longest:
        return beside_state
    return machine_folder() / digest(os.fsencode(beside_state))


def machine_folder() -> Path:
    """Return the folder that all of this user's state folders share. $TMPDIR differs between logins."""
    return Path(f"/tmp/{APP}-{os.getuid()}")


def scratch_folder(workdir: Path) -> Path:
    """Return the folder for the throwaway files of the agent in `workdir`.

    Its path is short, since sockets go in it.
    """
    return Path(tempfile.gettempdir()).resolve() / f"ralph-{digest(os.fsencode(workdir), 10)}"


def make_private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise CockpitError(f"{folder} belongs to another user. Have it removed, or set {HOME_VARIABLE} anew.")
    return folder


def make_socket_folder(socket: Path) -> None:
    make_state_folder()
    make_private_folder(socket.parent)


def make_state_folder() -> Path:
    for folder in {state_folder(), work_folder()}:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    return state_folder()


def make_work_folder() -> Path:
    make_state_folder()
    return work_folder()


def shipped(name: str) -> Path:
    """Return the folder `themes` or `sample_briefs`.

    It is inside the package in a wheel, and beside it in a checkout.
    """
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def _chosen_home() -> Path | None:
    home = os.environ.get(HOME_VARIABLE)
    return Path(home).expanduser().resolve() if home else None
