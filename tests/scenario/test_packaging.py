"""The product works when installed, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig

import pytest
from support.world import DEMO_TIMEOUT, ROOT, git, make_repo

pytestmark = pytest.mark.slow

DATA = ("themes", "sample_briefs")


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def installed(world, route):
    """The command, in an environment of its own, from a wheel or a git URL."""
    copy = make_repo(world.folder / "copy", {})
    for name in ("ralph_tui", *DATA):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git(copy, "add", "-A")
    git(copy, "commit", "-qm", "Copy")
    target = f"git+file://{copy}"
    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)
        (target,) = copy.glob("dist/*.whl")

    # There is no network, so the dependencies are borrowed from the environment of the tests.
    venv = world.folder / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = venv / "bin/python"
    options = "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"
    run(python, "-m", "pip", "install", *options, target)
    # Both routes give the same files, so the demo need run from only one.
    for name in DATA:
        (copy / name).rename(copy / "ralph_tui" / name)
    assert contents(site / "ralph_tui") == contents(copy / "ralph_tui")
    shutil.rmtree(copy)
    assert str(site) in run(python, "-c", "import ralph_tui; print(ralph_tui.__file__)", cwd=world.repo)
    return venv / "bin/ralph-cockpit"


def test_a_copy_from_a_git_url_has_its_themes_samples_and_demo(world, terminal):
    command = installed(world, "git")
    terminal.open(f"{command} start smoke-test --agent custom --set agent_command=true && {command}")
    terminal.shows("smoke-test · repo")


def test_the_demo_from_a_wheel_shows_a_fleet_and_its_oscillating_loop_takes_advice(world, terminal):
    command = installed(world, "wheel")
    assert "smoke-test" in run(command, "samples")
    terminal.open(f"{command} demo")
    for words in ("▲ Oscillating", "rescue this run (Enter)", "false-claim", "asks: The", "40→0", "■"):
        terminal.shows(words, DEMO_TIMEOUT)
    terminal.press("Enter", "Enter")
    terminal.shows("✔ Done", DEMO_TIMEOUT)
    terminal.press("q")
    terminal.shows("demo --clean")
    assert "Removed the demo's 7 runs." in run(command, "demo", "--clean")
    assert not list((world.home / "demo").iterdir())


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("ralph_tui.cli.main", {"textual", "libtmux", "yaml", "psutil", "msgspec"}),
        ("ralph_tui.runner.keeper", {"textual", "libtmux", "yaml", "msgspec", "json", "hashlib"}),
        ("ralph_tui.fleet.control.panic", {"textual", "libtmux", "yaml"}),
        (
            "ralph_tui.runner.main, ralph_tui.runner.loop, ralph_tui.runner.modes.work",
            {"textual", "libtmux", "psutil", "ralph_tui.evidence.checks.readers"},
        ),
        ("ralph_tui.cli.fleet_status", {"textual", "libtmux", "yaml", "click", "rich.console"}),
        ("ralph_tui.evidence.checks.failure_messages", {"msgspec", "ralph_tui.evidence.checks.readers"}),
        ("ralph_tui.cli.status", {"textual", "libtmux", "yaml"}),
        ("ralph_tui.ui.app", {"libtmux", "watchfiles", "click", "ralph_tui.runner"}),
        ("ralph_tui.ui.screens.main", {"ralph_tui.brief.model", "ralph_tui.fleet.views.detail"}),
    ],
)
def test_a_process_imports_only_what_it_uses(module, unwanted):
    imported = run(sys.executable, "-c", f"import sys, {module}; print(*sys.modules)").split()
    assert unwanted.intersection(imported) == set()
