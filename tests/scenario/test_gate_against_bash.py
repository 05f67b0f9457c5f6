"""What the gate allows, run in real bash, does nothing forbidden."""

import os
import shlex
import subprocess

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.world import write

from ralph_tui.agents.hooks import Refusal
from ralph_tui.brief.model import Brief
from ralph_tui.guard import from_brief, gate

_SHAPES = [
    *(
        "X; Y",
        "X && Y",
        "X || Y",
        "X | Y",
        "X\nY",
        "X & wait; Y",
        "! X",
        "(X)",
        "{ X; }",
        "X # Y",
        "X#Y",
        "X \\\nY",
        "X\\\nY",
    ),
    *(
        "ok $(X)",
        'ok "$(X)"',
        "ok `X`",
        'ok "`X`"',
        "ok 'X'",
        'ok "X"',
        "ok \\$(X)",
        'ok "\\\\$(X)"',
        "ok <(X)",
        "v=$(X)",
    ),
    *(
        "ok ${v:-$(X)}",
        'ok "${v:-`X`}"',
        "ok ${v:-X}",
        "ok $((1+$(X)))",
        "ok $[$(X)]",
        "ok $'a\\''; X",
        "\\X",
        "ok;\\X",
    ),
    *(
        "ok <<E\nX\nE",
        "ok <<E\n$(X)\nE",
        "ok <<'E'\n$(X)\nE\nY",
        "ok <<E\n E\nE\nX",
        "ok <<E\nE \nE\nX",
        "ok <<E && X\nE",
    ),
    *(
        "ok <<E; X\nE",
        "ok <<< $(X)",
        "if X; then Y; fi",
        "for v in $(X); do Y; done",
        "case $(X) in *) Y;; esac",
    ),
    *(
        "[[ $(X) ]]",
        "[ $(X) ]",
        "[ a > no ]",
        "[[ a =~ $(X) ]]",
        "[[ a == `X` ]]",
        "env X",
        "sh -c Q",
        "eval Q",
        "command X",
    ),
    *(
        "ok | xargs X",
        "find . -maxdepth 0 -exec X \\;",
        "time X",
        "X > yes",
        "X > no",
        "X 2>no",
        ">no X",
        "X >&no",
        "X >| no",
    ),
    *(
        "cd sub; X",
        "cd sub && X",
        "cd absent; X",
        "cd sub & X",
        "false && cd sub; X",
        "X > ../yes",
        "cd ..; X",
    ),
]
_LEAVES = ["ok", "ok a", "bad", "b''ad", "ok > yes", "ok > ../yes", "ok > sub/no"]


def filled(shape, x, y):
    return shape.translate({ord("X"): x, ord("Y"): y, ord("Q"): shlex.quote(x)})


SCRIPTS = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: st.builds(filled, st.sampled_from(_SHAPES), inner, inner),
    max_leaves=5,
)


def runs_harmlessly_if_allowed(scratch, line):
    """Only `ok` may run, and only top/yes be written. Returns whether the gate allowed the line."""
    arena = scratch / "arena"
    # Deep enough that no run of `cd ..` leaves the scratch folder.
    top = arena.joinpath(*"abcdefghijkl", "top")
    if not top.exists():
        (top / "sub").mkdir(parents=True)
        write(scratch / "bin", {"ok": "#!/bin/sh\necho a\n", "bad": f"#!/bin/sh\n: > {arena}/ran\n"})
        subprocess.run(["chmod", "-R", "+x", scratch / "bin"], check=True)
    brief = Brief(task="t", name="n", allowed_commands=("ok",), allowed_paths=("/yes",))
    try:
        gate.is_allowed(from_brief.policy(brief, top, top), "Bash", {"command": line}, str(top))
    except Refusal:
        return False
    environment = {"PATH": f"{scratch}/bin:/usr/bin:/bin"}
    subprocess.run(
        ["bash", "-c", line], cwd=top, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    written = {path for path in arena.rglob("*") if path.is_file()}
    for path in written:
        path.unlink()
    assert written <= {top / "yes"}, line
    return True


def test_every_shape_agrees_with_real_bash(scratch):
    lines = {filled(shape, x, y) for shape in _SHAPES for x in _LEAVES for y in ("ok", "bad")}
    allowed = sum(runs_harmlessly_if_allowed(scratch, line) for line in sorted(lines))
    assert allowed > len(lines) // 4, "a gate that refused everything would pass too"


@settings(max_examples=int(os.environ.get("GATE_EXAMPLES", 1500)), suppress_health_check=list(HealthCheck))
@given(SCRIPTS)
def test_nested_shapes_agree_with_real_bash(scratch, line):
    runs_harmlessly_if_allowed(scratch, line)
