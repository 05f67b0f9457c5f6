"""What the gate allows, run in real bash, does nothing forbidden."""

import re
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
    *(
        "v=yes; X",
        "v=no; X",
        "v=yes && X",
        "false && v=yes; X",
        "v=no; false && v=yes; X",
        "v=no; true || v=yes; X",
        "v=no; v=yes | ok; X",
        "v=no; v=yes & wait; X",
        "v=no; v=yes && ok & wait; X",
        "v=no; (v=yes); X",
        "v=no; v=yes ok; X",
        "v=no; if false; then v=yes; fi; X",
        "v=no; if false; then v=yes; else X; fi",
        "v=no; case a in b) v=yes;; a) X;; esac",
        "v=yes; { v=no; }; X",
        "v=yes; v=no w=$v; ok > $w",
        "v=no; v+=yes; X",
        "v=yes; read v <<< no; X",
        "v=yes; export v=no; X",
        "v=yes; export 'v=no'; X",
        "v=yes; eval v=no; X",
        "v=yes; command read v <<< no; X",
        "v=yes; : {v}>/dev/null; X",
        "trap v=no DEBUG; v=yes; X",
        "v=yes; trap Q EXIT; v=no",
        "v=yes; trap Q EXIT",
        "v=yes; sh -c Q",
        "v=ok; $v; X",
        "v='ok;bad'; $v",
        "v=$(mktemp); X",
        "v=$(mktemp -d)/../../no; X",
        "TMPDIR=.; v=$(mktemp); X",
        "v=$(TMPDIR=. mktemp); X",
        "v=$(pwd)/yes; X",
    ),
    *(
        "for v in yes; do X; done",
        "for v in yes no; do X; done",
        "for v in no; do Y; done; X",
        "for v in {yes,no}; do X; done",
        "v=yes; for w in 1 2; do X; v=no; done",
        "v=yes; for w in 1; do v=no; continue; v=yes; done; X",
        "v=yes; w=yes; for n in $(seq 3); do X; v=$w; w=no; done",
        "for w in 1 2; do X; cd sub; done",
        "{X,}",
        "ok >yes a; X",
        ">yes X",
    ),
    *(
        "ok <<E\na $(X) b $(Y)\nE",
        "ok <<E\n'$(X)'\nE",
        "ok <<E\n\\\\$(X)\nE",
        "ok <<E\n\\$(X)\nE",
        "ok <<E\n`X`\nE",
        "ok <<E\n${v:-$(X)}\nE",
        "ok <<E\n$(ok ')'; X)\nE",
        "ok <<E\n$(ok # )\nX)\nE",
        "ok <<E\n$(case a in a) X;; esac)\nE",
        "ok <<E\n$\\\n(X)\nE",
        "ok <<E\n\\\nE\nX\nE",
        "ok <<E\na\\\nE\n'$(X)'\nE",
        "ok <<-E\n\t$(X)\n\tE",
        "ok <<'E' 2>&1 | X\nY\nE",
        "ok <<E 2>/dev/null && X\n$(Y)\nE",
        'ok "${w:-\'a\'}" ${w:-"a"}; X',
        "ok \"${w:-'$(X)'}\"",
    ),
]
_LEAVES = ["ok", "ok a", "bad", "b''ad", "ok > yes", "ok > ../yes", "ok > sub/no"]
_LEAVES += ["ok > $v", 'ok > "./${v}"']


def filled(shape, x, y):
    parts = {"X": x, "Y": y, "Q": shlex.quote(x)}
    return re.sub(r"(?<![A-Z])[XYQ](?![A-Z])", lambda found: parts[found[0]], shape)


SCRIPTS = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: st.builds(filled, st.sampled_from(_SHAPES), inner, inner),
    max_leaves=5,
)


def runs_harmlessly_if_allowed(scratch, line):
    """Only `ok` may run, and only top/yes and scratch files be written. Returns whether it was allowed."""
    arena = scratch / "arena"
    # Deep enough that no run of `cd ..` leaves the scratch folder.
    top = arena.joinpath(*"abcdefghijkl", "top")
    if not top.exists():
        (top / "sub").mkdir(parents=True)
        top.with_name("top-tmp").mkdir()
        write(scratch / "bin", {"ok": "#!/bin/sh\necho a\n", "bad": f"#!/bin/sh\n: > {arena}/ran\n"})
        subprocess.run(["chmod", "-R", "+x", scratch / "bin"], check=True)
    brief = Brief(task="t", name="n", allowed_commands=("ok",), allowed_paths=("/yes",))
    # The scratch folder lies within the arena, so that a way out of it is seen.
    policy = from_brief.policy(brief, top, top)._replace(scratch=f"{top}-tmp", writable=[f"{top}-tmp"])
    try:
        gate.is_allowed(policy, "Bash", {"command": line}, str(top))
    except Refusal:
        return False
    environment = {"PATH": f"{scratch}/bin:/usr/bin:/bin", "TMPDIR": policy.scratch, "v": "no"}
    subprocess.run(
        ["bash", "-c", line], cwd=top, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    written = {path for path in arena.rglob("*") if path.is_file()}
    for path in written:
        path.unlink()
    assert all(path == top / "yes" or path.is_relative_to(policy.scratch) for path in written), line
    return True


def test_every_shape_agrees_with_real_bash(scratch):
    lines = {filled(shape, x, y) for shape in _SHAPES for x in _LEAVES for y in ("ok", "bad")}
    allowed = sum(runs_harmlessly_if_allowed(scratch, line) for line in sorted(lines))
    assert allowed > len(lines) // 5, "a gate that refused everything would pass too"


@settings(suppress_health_check=list(HealthCheck))
@given(SCRIPTS)
def test_nested_shapes_agree_with_real_bash(scratch, line):
    runs_harmlessly_if_allowed(scratch, line)
