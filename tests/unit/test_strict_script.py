"""A check of several lines fails when any of its statements does. Each script is run by real bash."""

import subprocess

import pytest

from ralph_tui.engine.strict_script import strict


def run(script):
    return subprocess.run(["bash", "-ec", strict(script)], capture_output=True, text=True)


@pytest.mark.parametrize(
    "failing",
    [
        "false",
        "false && true",
        "! true",
        "! echo x | grep -q x",
        "false && true > /dev/null",
        "false &&\n  true",
        "false \\\n  && true  # a comment",
        "false && true; true",
        "(false && true)",
        "{ false && true; true; }",
        "[[ a = b ]]",
        "(cd / && false)",
        "( [[ a = b ]]; true )",
        "(( 1 > 2 ))",
        "true && { ! true; true; }",
        "false && for n in 1; do true; done",
        "if true; then\n  false && true\n  true\nfi",
        "if false; then true; elif true; then ! true; true; else true; fi",
        "if false; then true; else ! true; true; fi",
        "for n in 1 2; do test $n = 2 && true; done",
        "while read -r n; do ! true; true; done <<< 1",
        "case a in a) false && true; true ;; esac",
        "lint() {\n  false && true\n  true\n}\nlint",
        "grep -q b <<END && true\na\nEND",
        "echo 潮汐 >/dev/null && ! true",
    ],
)
def test_a_failing_statement_stops_the_script(failing):
    script = f"true\n{failing}\necho reached"
    # Before `||`, -e is set and does nothing, as for some statements in the bash 3.2 of macOS.
    without_its_help = ["bash", "-ec", f"{{ {strict(script)}\n}} || exit 9"]
    for done in (run(script), subprocess.run(without_its_help, capture_output=True, text=True)):
        assert (done.returncode, done.stdout, done.stderr) == (1, "", "")


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("cd /\nexport PLACE=$PWD\necho $PLACE", "/"),
        ("false || echo fine\n! false", "fine"),
        ("if false && true; then echo a; else echo b; fi", "b"),
        ("while false && true; do true; done\nuntil ! false; do true; done\necho out", "out"),
        ("{ false && true; } || echo handled", "handled"),
        ("false && exit 1\necho clean", "clean"),
        ("false && { echo found; exit 1; }\necho clean", "clean"),
        ("for n in 1 2; do\n  [ $n = 1 ] && continue\n  echo $n\ndone", "2"),
        ("for n in 1; do [ $n = 2 ] && break; done > /dev/null\necho out", "out"),
        ("cat <<'END'\nfalse && true\nEND\necho 'a\nb'", "false && true\na\nb"),
        ("set +e\nfalse && true\necho $?", "1"),
        ("true && (exit 3) | true\necho ${PIPESTATUS[0]}", "3"),
        ("false && true &\nwait\necho $((1 + 1))", "2"),
        ("x=$(false && true; echo a)\ncase $x in\n  a|b) echo $x ;;\n  *) false\nesac", "a"),
        ("is_set() { [ -n \"$1\" ]; }\nif is_set ''; then echo a; else echo b; fi", "b"),
        ("for ((n = 0; n < 1; n++)); do echo $n; done\n((1 < 2))", "0"),
    ],
)
def test_a_script_that_handles_its_failures_runs_as_written(script, printed):
    done = run(f"{script}\ntrue")
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, printed, "")


def test_its_brackets_pair_up_as_bash_3_needs_within_a_substitution():
    script = strict("for n in $( (echo a; echo b) ); do echo $n; done")
    assert (run(script).stdout, script.count("(")) == ("a\nb\n", script.count(")"))


def test_the_exit_code_is_that_of_the_failure():
    assert run("no-such-tool && true\ntrue").returncode == 127
