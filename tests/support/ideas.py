"""A planner and its workers as one bash script, for an idea of two tasks."""

from support.world import CLAIM, git, write

CHECK = "python3 -B -m unittest"
OLD_TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_old(self): self.assertEqual(1, 1)\n"
LIST = f"""\
## Assumptions

- Tax is a fifth.

## Tasks

- [ ] T1 Add cart.total
  Tests: test_cart.py
  Check: `{CHECK} test_cart`
- [ ] T2 Add tax.total (depends on T1)
  Tests: test_tax.py
  Check: `{CHECK} test_tax`
"""
QUESTIONS = """\
<blocked>
1. Is tax included?
   a) Yes
   b) No (recommended)
2. Round how?
   a) Half up (recommended)
   b) Half to even
</blocked>"""
PLANS = 'cp "$OUT"/plan/* .'
ASKS_FIRST = f'[ $N = 1 ] && cat "$OUT/questions" && exit; {PLANS}'
WORKS = """case $RALPH_TASK in
T1) echo 'total = sum' > cart.py;;
T2) echo 'total = lambda xs: sum(xs) * 1.2' > tax.py;;
esac"""


def source_of_test(module, expected):
    body = f"    def test_total(self): self.assertEqual({module}.total([2, 3]), {expected})\n"
    return f"import unittest, {module}\nclass T(unittest.TestCase):\n{body}"


def prepare(world, plans=PLANS, works=WORKS, listed=LIST, tax=6):
    """Give the repository a green check, and return the agent. `PLANS` copies the plan from $OUT/plan."""
    write(world.repo, {"test_old.py": OLD_TEST, ".gitignore": "__pycache__\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Add a test")
    tests = {"test_cart.py": source_of_test("cart", 5), "test_tax.py": source_of_test("tax", tax)}
    write(world.outside / "plan", {"PLAN.md": listed, **tests})
    write(world.outside, {"questions": QUESTIONS})
    return f'if [ -n "$RALPH_TASK" ]; then {works}; else {plans}; fi; {CLAIM}'


def planned(world, *script, keys=None, **parts):
    return world.finish(prepare(world, *script, **parts), mode="plan", check=CHECK, **keys or {})


DISPUTES = (
    "if [ $RALPH_TASK = T2 ] && [ $N = 1 ]; then "
    "echo '<blocked>test_tax.py wants 7. A fifth gives 6.</blocked>'; exit; fi; "
    f"[ $RALPH_TASK = T2 ] && sed -i s/7/6/ test_tax.py && sed -i s/5/5.0/ test_cart.py; {WORKS}"
)
