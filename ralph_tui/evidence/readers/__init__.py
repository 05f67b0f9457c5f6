"""One reader per output format. To add one, write its module and list it here."""

from ralph_tui.evidence.readers import (
    biome,
    cargo_test,
    eslint,
    gcc,
    go_build,
    go_test,
    go_vet,
    javac,
    jest,
    junit,
    mocha,
    mypy,
    node_spec,
    pyright,
    pytest,
    ruff,
    rustc,
    tap,
    tsc,
    unittest,
    vitest,
)
from ralph_tui.evidence.reading import Format

FORMATS: tuple[Format, ...] = tuple(
    reader.FORMAT
    for reader in (
        ruff,
        mypy,
        pyright,
        tsc,
        eslint,
        biome,
        rustc,
        go_build,
        go_vet,
        gcc,
        javac,
        pytest,
        unittest,
        jest,
        vitest,
        mocha,
        node_spec,
        tap,
        cargo_test,
        go_test,
        junit,
    )
)
