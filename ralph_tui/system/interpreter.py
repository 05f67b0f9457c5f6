"""Starting another Python process of ours."""

import sys

UTF8_MODE = "-Xutf8"


def python_module(name: str) -> list[str]:
    """Return the command for one of our modules. -P keeps a project's files from shadowing our imports."""
    return [sys.executable, UTF8_MODE, "-P", "-m", name]
