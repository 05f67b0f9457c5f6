"""Proposing a check, a setup and allowed commands for a project, from the files at and near its top."""

import json
import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from ralph_tui.agents.hooks import Refusal
from ralph_tui.evidence import recipes
from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.guard import programs
from ralph_tui.system.files import decode, read_if_present

# `git` stands for its everyday forms: a push or a rewrite needs an entry of its own.
_EVERYDAY = (
    *"git python mkdir rmdir touch cp mv ln rm chmod tee sed awk perl patch tar unzip sqlite3 kill".split(),
    *("find -delete", "curl localhost", "* --version", "* --help"),
)
# `python -m` would start these anyway.
_USUAL_PYTHON = ("python", "pip", "uv", "pytest", "ruff", "black", "mypy")
_PYTHON_TOOLS = """
    isort flake8 pylint pyright coverage tox nox bandit pre-commit uvicorn gunicorn flask streamlit alembic
""".split()
_NODE_TOOLS = "prettier eslint biome vitest jest playwright".split()
_MANAGER_ACTIONS = "install add remove update list ls info view why outdated audit".split()
_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_KINDS = ("tests", "lint", "types")
_MOST_PARTS = 100
_SHIPPING = re.compile(r"deploy|publish|release", re.IGNORECASE)
_MOST = 30


class Proposal(NamedTuple):
    source: str = ""
    """The project's file that the proposal is based on."""
    checks: Mapping[str, str] = MappingProxyType({})
    """The check commands by kind: tests, lint or types. The first is the most telling."""
    setup: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()


def propose(top: Path, ignored: Sequence[str]) -> Proposal:
    """Propose checks, a setup, files to copy and allowed commands for the project at `top`.

    The setup comes from the language's own project file. For the checks a Makefile's targets are preferred,
    since they are how the project checks itself.
    """
    languages = list(filter(None, (read(top) for read in _LANGUAGES)))
    found, targets = next(iter(languages), Proposal()), _make_targets(top)
    made = {kind: f"make {name}" for kind, name in _named(list(targets), check="tests").items()}
    checks = made | {kind: command for kind, command in found.checks.items() if kind not in made}
    checks = {kind: checks[kind] for kind in _KINDS if kind in checks}
    parts = _parts_of(top)
    nested = filter(None, (read(folder) for folder in parts for read in _LANGUAGES))
    tools = [command for language in (*languages, *nested) for command in language.commands]
    tools += _node_managers([top, *parts])
    own = [*_targets_of_makefile(targets), *_script_files(top)]
    commands = dict.fromkeys([*tools, *own, *_EVERYDAY]) if checks else {}
    return Proposal(
        source=" and ".join(filter(None, [found.source, "Makefile" if made else ""])),
        checks=checks,
        setup=found.setup,
        copy=tuple(name for name in ignored if re.fullmatch(r"\.env(?:\.(?:local|test|development))*", name)),
        commands=tuple(commands),
    )


def _make_targets(top: Path) -> dict[str, str]:
    """Return the Makefile's plainly named targets, each with its commands."""
    text = _text(top / "Makefile")
    rules = recipes.rules(text)
    return {
        name: recipes.commands_of(rule, text) for name, rule in rules.items() if re.fullmatch(r"[\w-]+", name)
    }


def _parts_of(top: Path) -> list[Path]:
    """Return the folders that may hold a project within the project."""
    found = sorted(folder for pattern in ("*/", "apps/*/", "packages/*/") for folder in top.glob(pattern))
    own = (folder for folder in found if folder.name[0] != "." and folder.name != "node_modules")
    return [folder for folder in own if os.access(folder, os.R_OK | os.X_OK)][:_MOST_PARTS]


def _python(top: Path) -> Proposal | None:
    name = next((n for n in ("pyproject.toml", "setup.py", "requirements.txt") if (top / n).is_file()), None)
    if name is None:
        return _python_without_packaging(top)
    mentioned = " ".join(_text(file) for file in (top / name, *top.glob("requirements*.txt")))
    configured = {"pytest": "pytest.ini", "ruff": "ruff.toml", "mypy": "mypy.ini"}
    tools = [tool for tool, file in configured.items() if tool in mentioned or (top / file).exists()]
    setup, python = _python_environment(top, tools)
    lines = {"pytest": ("tests", "pytest -q"), "ruff": ("lint", "ruff check ."), "mypy": ("types", "mypy .")}
    folder = next((f" discover -s {n}" for n in ("tests", "test") if (top / n).is_dir()), "")
    checks = {"tests": f"{python} -m unittest{folder}"}
    checks |= {kind: f"{python} -m {line}" for kind, line in map(lines.__getitem__, tools)}
    manager = python.split()[:1] if " run " in python else []
    commands = [*_USUAL_PYTHON, *manager, *_named_in(mentioned, _PYTHON_TOOLS)]
    commands += [name for name in _table(_project(top), "scripts") if re.fullmatch(r"\w[\w-]*", name)]
    return Proposal(name, checks, setup, commands=tuple(commands))


def _project(top: Path) -> dict[str, Any]:
    return _table(_parsed(tomllib.loads, top / "pyproject.toml"), "project")


def _table(outer: dict[str, Any], name: str) -> dict[str, Any]:
    inner = outer.get(name)
    return inner if isinstance(inner, dict) else {}


def _python_without_packaging(top: Path) -> Proposal | None:
    test = min([*top.glob("test_*.py"), *top.glob("test*/test_*.py")], default=None)
    if test is None:
        return None
    folder = "" if test.parent == top else f" discover -s {shlex.quote(test.parent.name)}"
    runner = f"unittest{folder}" if "unittest" in _text(test) else "pytest -q"
    return Proposal(str(test.relative_to(top)), {"tests": f"python3 -m {runner}"}, commands=_USUAL_PYTHON)


def _python_environment(top: Path, tools: list[str]) -> tuple[tuple[str, ...], str]:
    """Return the setup commands, and the command that calls Python.

    The environment in the user's checkout is not reused, since it could import that checkout's code.
    """
    has_venv = any((top / name / "pyvenv.cfg").exists() for name in (".venv", "venv"))
    for manager, install in (("uv", "uv sync --all-extras"), ("poetry", "poetry install")):
        if (top / f"{manager}.lock").exists() and (shutil.which(manager) or not has_venv):
            return (install,), f"{manager} run python"
    project = _project(top)
    extras = _table(project, "optional-dependencies")
    wanted = ",".join(name for name in ("dev", "test", "tests") if name in extras)
    packages = [f"-r {file.name}" for file in sorted(top.glob("requirements*.txt"))]
    declares_packages = packages or wanted or project.get("dependencies") or _test_group(top)
    # Whoever works in a conda environment has those packages there.
    if not has_venv and (not declares_packages or os.environ.get("CONDA_PREFIX")):
        return (), "python3"
    if project or (top / "setup.py").exists():
        packages.append(f"-e '.[{wanted}]'" if wanted else "-e .")
    packages += dict.fromkeys([*map(shlex.quote, _test_group(top)), *tools])
    installing = [f".venv/bin/pip install -q {' '.join(packages)}"] if packages else []
    ignoring = [] if has_venv else ["echo '*' > .venv/.gitignore"]
    return ("python3 -m venv .venv", *ignoring, *installing), ".venv/bin/python"


def _test_group(top: Path) -> list[str]:
    """Return the packages of the tests' dependency group. Only a recent pip can install a group by name."""
    groups = _table(_parsed(tomllib.loads, top / "pyproject.toml"), "dependency-groups")
    group = groups.get("tests") or groups.get("test") or groups.get("dev")
    return [entry for entry in group if isinstance(entry, str)] if isinstance(group, list) else []


def _node(top: Path) -> Proposal | None:
    if not (top / "package.json").is_file():
        return None
    package = _parsed(json.loads, top / "package.json")
    manager, install = _node_manager(top)
    real = [name for name, script in _scripts(top).items() if "no test specified" not in script]
    checks = {"types": "npx tsc --noEmit"} if (top / "tsconfig.json").exists() else {}
    checks |= {kind: f"{manager} run {name}" for kind, name in _named(real).items()}
    if "build" in real and _imports_its_own_builds(top):
        checks = {kind: f"{manager} run build && {command}" for kind, command in checks.items()}
    setup = (install,) if package.get("dependencies") or package.get("devDependencies") else ()
    commands = ["node", "npx", *_named_in(_text(top / "package.json"), _NODE_TOOLS)]
    commands += ["tsc"] if (top / "tsconfig.json").exists() else []
    return Proposal("package.json", checks, setup, commands=tuple(commands))


def _imports_its_own_builds(top: Path) -> bool:
    """Tell whether one package of a workspace needs another, whose entry is a file that the build writes."""
    packages = [_parsed(json.loads, folder / "package.json") for folder in _parts_of(top)]
    entries = {
        str(each.get("name")): json.dumps([each.get("exports"), each.get("main")]) for each in packages
    }
    needed = (
        name
        for each in packages
        for kind in ("dependencies", "devDependencies")
        for name in _table(each, kind)
    )
    return any(re.search(r'"(?:\./)?(?:dist|build|lib|out)/', entries.get(name, "")) for name in needed)


def _node_manager(top: Path) -> tuple[str, str]:
    """Return the package manager's name, and its command for installing."""
    locked = (tools for lock, tools in _NODE_MANAGERS.items() if (top / lock).exists())
    return next(locked, ("npm", "npm install --no-package-lock"))


def _node_managers(folders: list[Path]) -> list[str]:
    """Return the allowed commands for the Node package manager.

    Allowing a manager allows every script. So if one script deploys, the others are listed one by one.
    """
    packages = [folder for folder in folders if (folder / "package.json").is_file()]
    if not packages:
        return []
    scripts: dict[str, str] = {}
    for name, script in (pair for folder in packages for pair in _scripts(folder).items()):
        scripts[name] = f"{scripts.get(name, '')}\n{script}"
    manager = _node_manager(packages[0])[0]
    each = _scripts_of_runner(f"{manager} run", scripts)
    if each is None:
        return [manager, *(name for name, _ in _NODE_MANAGERS.values())]
    return [*each, *(f"{manager} {action}" for action in _MANAGER_ACTIONS)]


def _scripts(top: Path) -> recipes.Recipes:
    return recipes.npm_scripts(_text(top / "package.json"))


def _rust(top: Path) -> Proposal | None:
    checks = {"tests": "cargo test --no-fail-fast", "lint": "cargo clippy -- -D warnings"}
    checks["types"] = "cargo check"
    commands = tuple(f"cargo {action}" for action in "test clippy check build fmt run add tree doc".split())
    return Proposal("Cargo.toml", checks, commands=commands) if (top / "Cargo.toml").is_file() else None


def _go(top: Path) -> Proposal | None:
    checks = {"tests": "go test ./...", "lint": "go vet ./...", "types": "go build ./..."}
    commands = (*(f"go {action}" for action in "test vet build run fmt mod get list doc".split()), "gofmt")
    return Proposal("go.mod", checks, commands=commands) if (top / "go.mod").is_file() else None


_LANGUAGES = (_python, _rust, _go, _node)


def _named(names: list[str], **more: str) -> dict[str, str]:
    """Return the script or target for each kind of check."""
    kinds = more | {"tests": "tests", "test": "tests", "lint": "lint"}
    kinds |= {"typecheck": "types", "type-check": "types"}
    return {kind: name for name, kind in kinds.items() if name in names}


def _named_in(text: str, tools: list[str]) -> list[str]:
    return [tool for tool in tools if re.search(rf"\b{tool}\b", text)]


def _text(path: Path) -> str:
    return decode(read_if_present(path) or b"", errors="replace")


def _parsed(parse: Callable[[str], Any], path: Path) -> dict[str, Any]:
    """Parse a file into a dict. A broken file gives an empty one, which only makes the proposal poorer."""
    try:
        parsed = parse(_text(path))
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


# The functions below give entries of allowed_commands, without the scripts that deploy or publish.
def _scripts_of_runner(runner: str, scripts: Mapping[str, str]) -> list[str] | None:
    """Return an entry for each harmless script, or None if all are harmless and the runner can be listed."""
    harmless = [name for name, text in scripts.items() if not _ships(name, text)]
    if len(harmless) == len(scripts):
        return None
    return [f"{runner} {name}" for name in harmless if re.fullmatch(r"\w[\w:.-]*", name)][:_MOST]


def _targets_of_makefile(targets: Mapping[str, str]) -> list[str]:
    if not targets:
        return []
    each = _scripts_of_runner("make", targets)
    return ["make"] if each is None else each


def _script_files(top: Path) -> list[str]:
    """Return an entry for each harmless shell script.

    If all are harmless, return `./`, which allows every program in the workspace.
    """
    found = sorted(file for pattern in ("*.sh", "scripts/*.sh", "bin/*.sh") for file in top.glob(pattern))
    if not any(_SHIPPING.search(file.name) for file in found):
        return ["./"]
    names = (f"./{file.relative_to(top)}" for file in found if not _SHIPPING.search(file.name))
    return [name for name in names if shlex.quote(name) == name and "," not in name][:_MOST]


def _ships(name: str, text: str) -> bool:
    for call in calls_in(text):
        with suppress(Refusal):
            if programs.named_by(list(call.words)).dangers:
                return True
    return bool(_SHIPPING.search(name))
