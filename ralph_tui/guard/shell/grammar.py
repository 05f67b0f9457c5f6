"""The parser for bash."""

import sys
from importlib.machinery import ExtensionFileLoader, PathFinder

from tree_sitter import Language, Parser


def _language() -> object:
    # The package imports importlib.resources, which would be a quarter of the gate's time.
    package = PathFinder.find_spec("tree_sitter_bash", sys.path)
    folders = package.submodule_search_locations if package else None
    found = PathFinder.find_spec("tree_sitter_bash._binding", folders) if folders else None
    if found and isinstance(found.loader, ExtensionFileLoader):
        binding = found.loader.create_module(found)
        found.loader.exec_module(binding)
        return binding.language()
    import tree_sitter_bash

    return tree_sitter_bash.language()


PARSER = Parser(Language(_language()))
