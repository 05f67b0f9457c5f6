"""For each guide, the project that it begins with and what the scripted agent does there."""

from typing import NamedTuple

DONE = "\n<promise>DONE</promise>"


class Example(NamedTuple):
    project: dict[str, str]
    script: dict[str, tuple]
    """See scripted_claude.py. A step is the answer, and then each edit as (file, old text, new text)."""


PRICES = """\
def with_tax(cents):
    return cents * 120 // 100


def discounted(cents, percent):
    return cents - percent


def shipping(cents):
    return 0 if cents > 5000 else 499
"""
PRICE_TESTS = """\
import prices


def test_tax():
    assert prices.with_tax(1000) == 1200


def test_discount():
    assert prices.discounted(1000, 10) == 900


def test_free_shipping():
    assert prices.shipping(5000) == 0
"""
SHOP = {"prices.py": PRICES, "tests/test_prices.py": PRICE_TESTS, "README.md": "A shop.\n"}
DISCOUNT = ("prices.py", "cents - percent", "cents - cents * percent // 100")
SHIPPING = ("prices.py", "> 5000", ">= 5000")
FIX_BOTH = {"agent 1": (f"Fixed the discount and the limit for free shipping.{DONE}", DISCOUNT, SHIPPING)}


def _test_file(module, **assertions):
    """For unittest, which starts in a fraction of pytest's time."""
    tests = "".join(
        f"\n    def test_{name}(self):\n        assert {code}\n" for name, code in assertions.items()
    )
    return f"import unittest\n\nimport {module}\n\n\nclass Test(unittest.TestCase):{tests}"


def _adds_test(name, assertion, module="prices"):
    return f"tests/test_{name}.py", "", _test_file(module, **{name: assertion})


def _adds_module(name, code):
    return f"Added {name}.py.{DONE}", (f"{name}.py", "", code)


_CHECKOUT = {
    "cart": ("T1 Add cart.py, which totals a list of prices", "cart.total([1, 2]) == 3"),
    "coupons": ("T2 Add coupons.py, with the code WELCOME", "coupons.PERCENT['WELCOME'] == 10"),
    "checkout": ("T3 Add checkout.py (depends on T1, T2)", "checkout.pay([400, 600], 'WELCOME') == 900"),
}
_CHECKOUT_LIST = "## Assumptions\n\n- Prices are in cents.\n\n## Tasks\n\n" + "".join(
    f"- [ ] {task}\n  Tests: tests/test_{name}.py\n  Check: `python -m unittest tests.test_{name}`\n"
    for name, (task, _) in _CHECKOUT.items()
)
GREEN_SHOP = {
    "prices.py": PRICES.replace(*DISCOUNT[1:]).replace(*SHIPPING[1:]),
    "tests/__init__.py": "",
    "tests/test_prices.py": _test_file("prices", tax="prices.with_tax(1000) == 1200"),
}
LEAP_YEARS = {
    "dates.py": "def is_leap(year):\n    return year % 4 == 0\n",
    "tests/__init__.py": "",
    "tests/test_dates.py": _test_file(
        "dates", year_1900="not dates.is_leap(1900)", year_2000="dates.is_leap(2000)"
    ),
}
EVERY_FOURTH, NO_CENTURIES = "year % 4 == 0", "year % 4 == 0 and year % 100 != 0"
FORTH = ("Centuries are not leap years.", ("dates.py", EVERY_FOURTH, NO_CENTURIES))
BACK = ("2000 is a leap year.", ("dates.py", NO_CENTURIES, EVERY_FOURTH))
BOTH = (f"Both pass.{DONE}", ("dates.py", "return ", "return year % 400 == 0 or year % 100 != 0 and "))


EXAMPLES = {
    "first-run.md": Example(
        {},
        {
            "agent 1": ("Slugs are now lower case.", ("slug.py", "title.replace", "title.lower().replace")),
            "agent 2": (
                f"Runs of spaces become one dash. Both tests pass.{DONE}",
                ("slug.py", 'title.lower().replace(" ", "-")', '"-".join(title.lower().split())'),
            ),
        },
    ),
    "guides/fix-a-red-check.md": Example(
        SHOP,
        {
            "agent 1": (f"Fixed the discount. All tests pass.{DONE}", DISCOUNT),
            "agent 2": (f"Shipping is now free from exactly 5000 cents.{DONE}", SHIPPING),
        },
    ),
    "guides/plan-for-the-night.md": Example(
        GREEN_SHOP,
        {
            "agent 1": ("<blocked>1. One coupon for each order?\na) Yes (recommended)\nb) No</blocked>",),
            "agent 2": (
                f"Planned three tasks.{DONE}",
                ("PLAN.md", "", _CHECKOUT_LIST),
                *(_adds_test(name, assertion, name) for name, (_, assertion) in _CHECKOUT.items()),
            ),
            "T1 1": _adds_module("cart", "def total(items):\n    return sum(items)\n"),
            "T2 1": _adds_module("coupons", "PERCENT = {'WELCOME': 10}\n"),
            "T3 1": _adds_module(
                "checkout",
                "import cart, coupons, prices\n\n\ndef pay(items, code):\n"
                "    return prices.discounted(cart.total(items), coupons.PERCENT[code])\n",
            ),
        },
    ),
    "guides/improve-a-number.md": Example(
        GREEN_SHOP,
        {
            "agent 1": ("Tested the discount.", _adds_test("discount", "prices.discounted(1000, 10) == 900")),
            "agent 2": ("Tested the tax on nothing.", _adds_test("no_tax", "prices.with_tax(0) == 0")),
            "agent 3": ("Tested free shipping.", _adds_test("shipping", "prices.shipping(5000) == 0")),
        },
    ),
    "guides/rescue-a-run.md": Example(
        LEAP_YEARS,
        {"agent 1": FORTH, "agent 2": BACK, "agent 3": FORTH, "agent 4": BOTH, "opus 1": BOTH},
    ),
    "guides/keep-an-eye-on-a-goal.md": Example(LEAP_YEARS, {"claude-sonnet-4-5 2": BOTH}),
    "guides/review-and-land.md": Example(SHOP, FIX_BOTH),
    "guides/other-machines.md": Example(SHOP, FIX_BOTH),
}
