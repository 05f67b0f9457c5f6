"""The readers of output formats. A new one is a row in one of the tables, or a module that is listed here."""

from ralph_tui.evidence.checks.readers.compilers import (
    biome,
    diagnostics,
    eslint,
    gcc,
    go,
    javac,
    mypy,
    pyrefly,
    pyright,
    ruff,
    rustc,
)
from ralph_tui.evidence.checks.readers.runners import (
    ava,
    cargo_test,
    coverage,
    ctest,
    go_test,
    jest,
    junit,
    mocha,
    node_spec,
    other_runners,
    pytest,
    script_runners,
    tap,
    unittest,
    vitest,
)
from ralph_tui.evidence.checks.reading import Format

_COMPILERS = (ruff, mypy, pyright, pyrefly, eslint, biome, rustc, gcc, javac)
_RUNNERS = (
    coverage,
    pytest,
    unittest,
    jest,
    vitest,
    mocha,
    ava,
    node_spec,
    tap,
    cargo_test,
    go_test,
    ctest,
    junit,
)
FORMATS: tuple[Format, ...] = (
    *(module.FORMAT for module in (*_COMPILERS, *_RUNNERS)),
    *go.FORMATS,
    *diagnostics.FORMATS,
    *script_runners.FORMATS,
    *other_runners.FORMATS,
)
