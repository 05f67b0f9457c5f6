"""Which path a tool's error names, and whether the sandbox has refused it."""

import json

import pytest
from support.world import write

from ralph_tui.guard.sandbox import refusals
from ralph_tui.guard.sandbox.rules import Access, Rules


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize(
    ("output", "path", "is_folder"),
    [
        ("bash: line 1: H/my notes.txt: Read-only file system", "my notes.txt", False),
        ("mkdir: cannot create directory ‘H/.tool’: Permission denied", ".tool", True),
        ("    mkdir(name, mode)\nOSError: [Errno 30] Read-only file system: 'H/.tool'", ".tool", True),
        ("npm error EROFS: read-only file system, open 'H/.toolrc'", ".toolrc", False),
        ("go: could not create module cache: mkdir H/go: read-only file system", "go", True),
        (
            'error: failed to create directory "H/a"\n\nCaused by:\n  Read-only file system (os error 30)',
            "a",
            True,
        ),
        ("java.io.FileNotFoundException: H/.ivy2/lock (Permission denied)", ".ivy2/lock", False),
        ("/bin/sh: 1: cannot create ../elsewhere: Permission denied", "elsewhere", False),
        ("cat: H/.aws/credentials: Permission denied", ".aws/credentials", False),
        ("H/agent.sh: line 1: ./run.sh: Permission denied", None, False),
        ("bash: H/agent.sh: Permission denied", None, False),
        ("cat: H/.aws/credentials: No such file or directory", ".aws/credentials", False),
        ("cat: H/.aws/other: No such file or directory", None, False),
        ("cat: H/nothing: No such file or directory", None, False),
        ("bash: H/work/run.sh: Permission denied", None, False),
        ("git@example.invalid: Permission denied (publickey).", None, False),
        ("GET /admin/users: permission denied", None, False),
        ("/bin/sh: 1: ./run.sh: Permission denied", None, False),
    ],
)
def test_the_path_of_an_error(scratch, output, path, is_folder, is_json):
    home = scratch / "home"
    write(home, dict.fromkeys(["work/run.sh", "agent.sh", ".aws/credentials"], ""))
    rules = Rules({home / "work": Access.WRITE, home / ".aws": Access.HIDDEN})
    text = output.replace("H/", f"{home}/")
    text = json.dumps({"cwd": "/x", "output": f"Begin\n{text}"}, ensure_ascii=False) if is_json else text
    found = {
        (each.path, each.is_folder)
        for each in refusals.in_output(text, rules, home / "work", mounts_read_only=False)
    }
    assert found == ({(home / path, is_folder)} if path else set())
