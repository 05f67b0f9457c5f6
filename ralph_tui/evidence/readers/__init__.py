"""One reader per output format. To add one, write its module and list it here."""

from importlib import import_module

from ralph_tui.evidence.reading import Format

_MODULES = """
    ruff mypy pyright tsc eslint biome rustc go_build go_vet gcc javac
    pytest unittest jest vitest mocha node_spec tap cargo_test go_test junit
"""
FORMATS: tuple[Format, ...] = tuple(import_module(f"{__name__}.{name}").FORMAT for name in _MODULES.split())
