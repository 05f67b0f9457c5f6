"""What a plan reads from a task's work, and how it stores its summary."""

import pytest
from msgspec.structs import replace

from ralph_tui.evidence import dependencies
from ralph_tui.evidence.honesty import dropped
from ralph_tui.journal import summary_file
from ralph_tui.journal.records import PlannedTask, TaskResult
from ralph_tui.journal.summary import Summary


@pytest.mark.parametrize(
    ("ours", "theirs", "resolved", "is_dropped"),
    [
        ("def add(): pass", "def sub(): pass", "def add(): pass", True),
        ("def add(): pass", "def sub(): pass", "def add(): return total", True),
        ("def add(): pass", "def sub(): pass", "", True),
        ("def add(): pass", "def sub(): pass", "def add(): pass\ndef sub(): pass", False),
        ("def add(): pass", "def sub(): pass", "def sub(): pass", False),
        ("names = [add]", "names = [sub]", "names = [add, sub]", False),
        ("ours", "theirs", "both", False),
        ("a + b", "b - a", "a + b", True),
        ("import add", "", "import add", False),
    ],
)
def test_a_resolution_drops_the_other_side(ours, theirs, resolved, is_dropped):
    marked = f"top\n<<<<<<< task\n{ours}\n=======\n{theirs}\n>>>>>>> tip\n".encode()
    assert dropped.is_dropped(marked, resolved.encode(), theirs.encode()) == is_dropped
    assert not dropped.is_dropped(marked, resolved.encode(), b"since removed")


@pytest.mark.parametrize(
    ("ours", "theirs", "is_dropped"),
    [
        ("go 1.21", "go 1.9", False),
        ("go 1.9", "go 1.21", True),
        ('"a": "^2.0.0",', '"a": "^1.4.0",\n"left": "1.0.0",\n"right": "3.1.0",', True),
    ],
)
def test_in_a_manifest_the_higher_version_serves_both_sides(ours, theirs, is_dropped):
    marked = f"top\n<<<<<<< task\n{ours}\n=======\n{theirs}\n>>>>>>> tip\n".encode()
    assert dropped.is_dropped(marked, ours.encode(), theirs.encode(), is_manifest=True) == is_dropped


@pytest.mark.parametrize(
    ("theirs", "resolved", "is_revived"),
    [
        (b"a = 1", b"a = 1\nDEBUG = True\nb = 2", True),
        (b"a = 1", b"a = 1\nb = 2", False),
        (b"", b"a = 2\nDEBUG = True\na = 1", True),
        (b"", b"", False),
        (b"a = 1\nDEBUG = True\nc = 3", b"a = 1\nDEBUG = True", False),
    ],
)
def test_a_resolution_brings_back_what_the_other_side_removed(theirs, resolved, is_revived):
    assert dropped.is_revived(b"a = 1\nDEBUG = True", theirs, resolved) == is_revived


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("web/package.json", '{"name": "x", "devDependencies": {"@types/node": "1"}}', "@types/node"),
        ("package.json", "{", ""),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["rich>=1"]\n[dependency-groups]\ndev = ["ruff"]',
            "rich ruff",
        ),
        ("pyproject.toml", '[project.optional-dependencies]\nfast = ["orjson[x]"]', "orjson"),
        ("Cargo.toml", '[package]\nname = "x"\n[dev-dependencies]\nrand = { version = "1" }', "rand"),
        ("requirements-dev.txt", "# Tools\n-r base.txt\npytest==8", "pytest"),
        (
            "go.mod",
            "go 1.22\nrequire a.io/b v1.0.0\nrequire (\n\tc.io/d v2.0.0\n\te.io/f v1.0.0 // indirect\n)",
            "a.io/b c.io/d",
        ),
        ("Gemfile", "source 'x'\ngem 'rake', '~> 1'", "rake"),
        ("build.gradle.kts", 'testImplementation("org.junit:junit:4")', "org.junit:junit"),
    ],
)
def test_the_packages_of_a_manifest(path, text, names):
    assert sorted(dependencies.named_in(path, text)) == names.split()


def test_a_plans_summary_is_stored_by_its_changes_and_reads_back_whole(tmp_path):
    tasks = [PlannedTask(name=f"T{n} Build a part", id=f"T{n}") for n in range(200)]
    path, written = tmp_path / "summary.json", 0
    writer, summary = summary_file.Writer(path), Summary(id="p", name="p", state="running")
    for number in range(len(tasks)):
        tasks[number] = replace(tasks[number], state="landed", result=TaskResult(answer="Did it.\nWell."))
        summary = replace(summary, children=tuple(tasks), reason=None if number % 2 else "Merging")
        before = path.read_bytes() if number else b""
        writer.write(summary)
        written += len(path.read_bytes().removeprefix(before))
        assert summary_file.read(path) == summary
    assert written < 5 * len(path.read_bytes())
    with path.open("ab") as file:
        file.write(b'{"reason": "half')
    assert summary_file.read(path) == summary
