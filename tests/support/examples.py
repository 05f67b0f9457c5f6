"""A small project and a brief with comments, for the tests of the form."""

PROJECT = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['src']\n",
    "src/lib.py": "def add(a, b):\n    return a - b\n",
    "tests/test_lib.py": "from lib import add\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    ".gitignore": ".env\n",
    ".env": "A=1\n",
}
COMMENTED = """\
---
# On top
check:  # why
  - a  # first
  - "b # no comment"
# Between
duration: 1h  # enough
---
# 角色
<!-- a remark -->
工程师。

# 目标
修复 src/lib.py。

# Hints
Keep this.
"""
