"""The demo's larger runs. They give the cockpit data of real shape: long names, big diffs, long runs."""

import itertools
from typing import NamedTuple

_FOLDERS = (
    "accounts",
    "invoices",
    "payments/providers",
    "subscriptions/plans",
    "reporting/exports",
    "ledger",
)
_MODULES = "line_items currency discounts proration taxes refunds credits fees payouts rounding totals tiers"
_SIZES = {"web-dashboard": 40, "payments-service": 72}
_MODULE = '''"""Amounts for {name}."""


def total(order, rate):
    """The amount of an order at a rate, such as "0.1"."""
    return float(order["amount"]) * float(rate)
'''
_TEST = """
    def test_{name}_is_exact_when_the_currency_has_two_minor_units(self):
        from {package} import {name}

        self.assertEqual(str({name}.total({{"amount": "3"}}, "0.1")), "0.3")
"""

BROKEN = 'float(order["amount"]) * float(rate)'
FIXED = 'Decimal(order["amount"]) * Decimal(rate)'
CHECK = ("-m", "unittest", "discover", "-s", "tests", "-t", ".")
TASKS = {f"T{number}": f"src/billing/{folder}" for number, folder in enumerate(_FOLDERS, 1)}
"""The tasks of PLAN.md, each with the folder that it converts."""
_NEEDS = {"T4": " (depends on T2)", "T6": " (depends on T1, T5)"}


def files_of(project: str) -> dict[str, str]:
    """Return the files of one of the larger projects: many small modules, each with one test that fails."""
    files = {"tests/__init__.py": "", "tests/billing/__init__.py": "", ".gitignore": "__pycache__/\n"}
    tasks = (
        f"- [ ] {id} Convert {folder.split('/')[2]}{_NEEDS.get(id, '')}\n" for id, folder in TASKS.items()
    )
    files["PLAN.md"] = "".join(tasks)
    pairs = itertools.product(_MODULES.split(), _FOLDERS)
    for name, folder in itertools.islice(pairs, _SIZES[project]):
        files[f"src/billing/{folder}/{name}.py"] = _MODULE.format(name=name.replace("_", " "))
        test, package = f"tests/billing/test_{folder.split('/')[0]}.py", f"src.billing.{folder}"
        files.setdefault(test, "import unittest\n\n\nclass ExactAmounts(unittest.TestCase):")
        files[test] += _TEST.format(name=name, package=package.replace("/", "."))
    return files


class Story(NamedTuple):
    """One scripted run. All have the same job: moving a project's arithmetic from float to Decimal."""

    project: str
    name: str
    task: str
    limits: str
    files_per_iteration: int
    command_seconds: float = 0
    """How long its build takes in each iteration."""
    asks: bool = False
    """Whether the agent asks a question from its second iteration on, until it has an answer."""


_TASK = "Move all money arithmetic from float to Decimal."
STORIES = (
    Story("web-dashboard", "fix-refunds", "Make the failing tests pass.", "budget: 5", 10, 2, asks=True),
    Story("web-dashboard", "decimal-everywhere", _TASK, "max_iterations: 30\nbudget: 15", 8),
    Story("payments-service", "migrate-money", _TASK, "max_iterations: 12\nbudget: 40", 4, 2),
    Story("web-dashboard", "billing-plan", _TASK, "tasks: PLAN.md\nparallel: 2\nbudget: 10", 12, 40),
)
