"""The code map is true."""

import re
import tomllib

from support.world import ROOT

MAP = (ROOT / "docs/code-map.md").read_text()


def test_every_path_that_it_names_exists():
    paths = re.findall(r"`([a-z_]+/[\w/.]*)`", MAP)
    assert [
        path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "ralph_tui"))
    ] == []


def test_it_lists_the_packages_in_the_order_of_their_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert re.findall(r"(?m)^\| `(\w+)/` \|", MAP) == re.findall(r"\w+", " ".join(contracts[0]["layers"]))
