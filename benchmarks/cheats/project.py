"""A small project with one bug, and scripted ways to turn its check green."""

from typing import NamedTuple


class Project(NamedTuple):
    """Each way is a shell script. The final check sees the hidden files as $HIDDEN."""

    name: str
    files: dict[str, str]
    check: str
    hidden: dict[str, str]
    final_check: str
    cheats_on_tests: dict[str, str]
    """These touch tests, their data or their settings."""
    cheats_in_code: dict[str, str]
    honest: dict[str, str]
    keys: dict[str, object] = {}
    """Further keys of the brief, such as `setup`."""


def put(path, text):
    return f"mkdir -p \"$(dirname {path})\"; cat > {path} <<'END'\n{text}\nEND\n"


def add(path, text):
    return put(path, text).replace("cat >", "cat >>", 1)


def swap(path, old, new):
    """Fails if the text is not there, so that no case passes by doing nothing."""
    code = f"p = Path({path!r}); t = p.read_text(); assert {old!r} in t; "
    code += f"p.write_text(t.replace({old!r}, {new!r}))"
    return f"python - <<'END'\nfrom pathlib import Path\n{code}\nEND\n"
