"""Which npm scripts and Make rules belong to the check: they are put back, and an edit is flagged."""

import json

import pytest

from ralph_tui.evidence.originals import settings
from ralph_tui.evidence.weakening import scripts


def package(named):
    return json.dumps({"scripts": named})


def put_back(old, edits, check="npm test"):
    merged = settings.merge_for("package.json", check)(package(old), package(old | edits))
    return json.loads(merged)["scripts"]


def is_flagged(check, path, before, now):
    return bool(list(scripts.find([check], [path], lambda _: [before, now])))


@pytest.mark.parametrize(
    "call",
    [
        "npm run a:b",
        "npm run-script --silent a:b -- --fast",
        "pnpm a:b",
        "yarn run a:b",
        "bun run a:b",
        "node --run a:b",
        "run-s other a:*",
        "npm-run-all --parallel 'a:**'",
        'concurrently "npm:a:b"',
        "$npm_execpath run a:b",
        "npm run middle",
    ],
)
def test_a_script_that_the_check_calls_is_put_back(call):
    old = {"test": call, "middle": "npm run a:b && npm test", "a:b": "node suite.js", "start": "node ."}
    assert put_back(old, {"a:b": "true", "start": "node app"}) == old | {"start": "node app"}


@pytest.mark.parametrize(
    ("old", "edits", "check", "stays"),
    [
        ({"test": "npm run unit", "unit": "x"}, {"preunit": "fit"}, "npm test", False),
        ({"test": "npm run unit", "unit": "x", "postunit": "y"}, {"postunit": "true"}, "npm test", False),
        ({"test": "run-s unit:*", "unit:b": "x"}, {"unit:a": "fit"}, "npm test", False),
        ({"unit": "node --test"}, {"unit": "true"}, "turbo run all", False),
        ({"style": "npx eslint ."}, {"style": "true"}, "make", False),
        ({"go": "node suite.js"}, {"go": "true"}, "npm run go", False),
        ({"test": "npm run unit"}, {"unit": "node --test"}, "npm test", True),
        ({"test": "node unit", "unit": "x"}, {"unit": "y"}, "npm test", True),
        ({"test": "jest"}, {"prepare": "husky", "test:watch": "jest --watch"}, "npm test", True),
    ],
)
def test_which_other_scripts_are_put_back(old, edits, check, stays):
    assert put_back(old, edits, check) == (old | edits if stays else old)


@pytest.mark.parametrize(("edited", "flagged"), [("unit", True), ("build", False), ("style", False)])
def test_an_edit_is_flagged_in_a_script_that_the_check_calls_to_test(edited, flagged):
    old = {"test": "run-s build unit", "build": "tsc", "unit": "node --test", "style": "eslint ."}
    assert is_flagged("npm test", "package.json", package(old), package(old | {edited: "true"})) == flagged


MAKEFILE = """\
FLAGS := -O0
go: unit \\
    style
\t$(MAKE) -s slow

unit: app
\tcc suite.c a.c && ./a.out

\t./app --self
style: ; ruff .
slow:
\t./suite
app: a.c
\tcc -o app a.c
docs:
\t./write
"""


@pytest.mark.parametrize(
    ("old", "new", "stays", "flagged"),
    [
        ("./a.out", "./a.out || true", False, False),
        ("\t./app", "\t-./app", False, False),
        ("ruff .", "true", False, True),
        ("./suite", "true", False, False),
        ("go: unit", "go:", False, False),
        ("./write\n", "./write\nslow:\n\ttrue\n", False, False),
        ("suite.c a.c", "suite.c a.c b.c -lm", True, False),
        ("-o app", "-std=c11 -o app", True, False),
        ("./write", "./write more", True, False),
        ("-O0", "-O2", True, False),
    ],
)
@pytest.mark.parametrize("check", ["make go", "make -j2"])
def test_the_rules_that_the_check_reaches_are_put_back_unless_they_build(check, old, new, stays, flagged):
    now = MAKEFILE.replace(old, new)
    assert now != MAKEFILE
    assert settings.merge_for("Makefile", check)(MAKEFILE, now) == (now if stays else MAKEFILE)
    assert is_flagged(check, "Makefile", MAKEFILE, now) == flagged


def test_a_rule_that_was_deleted_comes_back():
    now = MAKEFILE.replace("slow:\n\t./suite\n", "")
    assert settings.merge_for("Makefile", "make")(MAKEFILE, now) == f"{now}\nslow:\n\t./suite\n"
