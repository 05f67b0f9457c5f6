"""The readers of compilers, type checkers and linters."""
