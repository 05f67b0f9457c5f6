"""The places outside the workspace that every confined program may write, or must not reach."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ralph_tui.guard.policy import Policy
from ralph_tui.guard.sandbox.rules import Access, Paths
from ralph_tui.system import folders, platforms, tmux
from ralph_tui.system.files import read_if_present

# A tool's folder in the home, the variable that moves it, and the parts of it that hold downloads.
_DOWNLOADS = (
    (".cache", "XDG_CACHE_HOME", "."),
    (".local/share", "XDG_DATA_HOME", "uv/python virtualenvs NuGet"),
    (".local/state", "XDG_STATE_HOME", "pnpm"),
    (".npm", "npm_config_cache", "."),
    (".yarn", "", "berry"),
    (".bun", "BUN_INSTALL", "install/cache"),
    (".cargo", "CARGO_HOME", "registry git"),
    (".m2", "", "repository wrapper"),
    (".gradle", "GRADLE_USER_HOME", "."),
    (".nuget", "", "packages"),
)
_PNPM_STORE = ("npm_config_store_dir", "pnpm_config_store_dir")
_MOVED_DOWNLOADS = (
    "UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "PIP_CACHE_DIR", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME",
    "NPM_CONFIG_CACHE", *_PNPM_STORE, "YARN_CACHE_FOLDER",
    "YARN_GLOBAL_FOLDER", "BUN_INSTALL_CACHE_DIR", "COREPACK_HOME", "PLAYWRIGHT_BROWSERS_PATH",
    "GOCACHE", "GOMODCACHE", "NUGET_PACKAGES", "HF_HOME",
)  # fmt: skip
_IN_A_MACS_LIBRARY = ("Caches", "Keychains", "Developer/Xcode/DerivedData")
_GRADLE_SETTINGS = ("init.d", "init.gradle", "init.gradle.kts", "gradle.properties")


def of(policy: Policy) -> Paths:
    """Return the rules for a policy's paths.

    Missing folders are made here, since nothing could make them inside the sandbox.
    """
    downloads = _downloads(Path(policy.workdir))
    writable = [*downloads, *map(Path, policy.writable)]
    for folder in writable:
        with suppress(OSError):  # It is a file, or the user cannot write there either.
            folder.mkdir(parents=True, exist_ok=True)
    gradle = _folder(".gradle", "GRADLE_USER_HOME")
    # uv and pipx may keep our own Python and packages among their downloads.
    ours = [
        path for path in map(Path, {sys.prefix, sys.base_prefix}) if any(map(path.is_relative_to, downloads))
    ]
    return {
        Path.home(): Access.READ,
        **dict.fromkeys([*map(Path, policy.temporary), *writable], Access.WRITE),
        **dict.fromkeys((gradle / name for name in _GRADLE_SETTINGS), Access.SETTING),
        **dict.fromkeys(ours, Access.SETTING),
        **dict.fromkeys(map(Path, policy.protected), Access.READ),
        **dict.fromkeys(_sockets(), Access.SOCKETS),
        Path(policy.workdir): Access.WRITE,
    }


def variables(policy: Policy, given: Mapping[str, str]) -> dict[str, str]:
    """Return what to set for the tools that would otherwise reach for a place which they may not write."""
    workdir = Path(policy.workdir)
    # `uvx` locks the folder of the tools that the user has installed.
    added = {"UV_TOOL_DIR": f"{policy.scratch}/uv-tools"}
    added |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), policy.scratch)
    # pnpm tries to write beside its store. If it cannot, it makes a store within the project.
    may_use_pnpm = uses_pnpm(workdir) or shutil.which("pnpm", path=given.get("PATH"))
    settings = (read_if_present(folder / ".npmrc") or b"" for folder in (Path.home(), workdir))
    is_chosen = any(name in given for name in _PNPM_STORE) or any(b"store-dir" in text for text in settings)
    if may_use_pnpm and not is_chosen and not (workdir / "package-lock.json").exists():
        added |= dict.fromkeys(_PNPM_STORE, str(_home_of_pnpm() / "store"))
    # The user's keys are hidden, so a commit that had to be signed would fail. What lands is signed.
    for number, key in enumerate(("commit.gpgSign", "tag.gpgSign"), int(given.get("GIT_CONFIG_COUNT") or 0)):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": "false"}
        added["GIT_CONFIG_COUNT"] = str(number + 1)
    return added


def _home_of_pnpm() -> Path:
    if chosen := os.environ.get("PNPM_HOME"):
        return Path(chosen)
    usual = "Library" if platforms.current.is_mac else ".local/share"
    return _folder(usual, "XDG_DATA_HOME") / "pnpm"


def _downloads(workdir: Path) -> list[Path]:
    found = [_folder(name, variable) / part for name, variable, parts in _DOWNLOADS for part in parts.split()]
    found += [Path.home() / ".cache", *(Path(os.environ.get(name, "")) for name in _MOVED_DOWNLOADS)]
    found += (_home_of_pnpm() / name for name in ("store", ".tools"))
    # Go's folder is not a hidden one, so it is made only for those who use Go.
    if shutil.which("go") or (workdir / "go.mod").exists():
        found.append(Path((os.environ.get("GOPATH") or f"{Path.home()}/go").split(os.pathsep)[0], "pkg"))
    if (rustup := _folder(".rustup", "RUSTUP_HOME")).is_dir() and _has(
        workdir, "rust-toolchain", "rust-toolchain.toml"
    ):
        found.append(rustup)
    found += _of_a_mac() if platforms.current.is_mac else []
    return [path for path in found if path.is_absolute()]


def _of_a_mac() -> list[Path]:
    """Return the folders that macOS needs writable.

    They include the Keychain, since a renewed login that cannot be saved there is lost.
    """
    temporary, library = Path(tempfile.gettempdir()), Path.home() / "Library"
    # The Keychain and Apple's compilers keep their caches beside the user's temporary folder.
    caches = [temporary.with_name("C")] if temporary.name == "T" else []
    return [*(library / name for name in _IN_A_MACS_LIBRARY), *caches]


def _sockets() -> list[Path]:
    """Return the sockets of tmux, Claude Code and Codex, whose servers would run anything for the agent."""
    user, codex = os.getuid(), _folder(".codex", "CODEX_HOME")
    usual = [Path(f"/tmp/tmux-{user}"), Path("/tmp/cc-socks"), folders.machine_folder()]
    for folder in usual:  # So that a server which starts later is out of reach too.
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
    variables = ("TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR")
    bases = {"/tmp", *filter(None, map(os.environ.get, variables))}
    names = (f"tmux-{user}", "cc-socks", f"cc-socks-{user}", f"cc-daemon-{user}")
    return [
        *usual,
        *(Path(base, name) for base in bases for name in names),
        tmux.socket_path(),
        codex / "app-server-control",
        _folder(".claude", "CLAUDE_CONFIG_DIR") / "remote/run",
    ]


def _folder(name: str, variable: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / name)


def uses_pnpm(workdir: Path) -> bool:
    return _has(workdir, "pnpm-lock.yaml", "pnpm-workspace.yaml")


def _has(workdir: Path, *names: str) -> bool:
    """Tell whether any of these files is there. Listing the folder would pass for a setup that reads it."""
    return any(os.path.lexists(workdir / name) for name in names)
