"""The readers of output formats. A new one is a row in one of the tables, or a module that is listed here."""

from importlib import import_module

from ralph_tui.evidence.reading import Format

_MODULES = """
    ruff mypy pyright pyrefly tsc eslint biome rustc go_build go_vet gcc javac coverage
    pytest unittest jest vitest mocha ava node_spec tap cargo_test go_test ctest junit
"""
_TABLES = "diagnostics script_runners other_runners"
FORMATS: tuple[Format, ...] = (
    *(import_module(f"{__name__}.{name}").FORMAT for name in _MODULES.split()),
    *(form for name in _TABLES.split() for form in import_module(f"{__name__}.{name}").FORMATS),
)
