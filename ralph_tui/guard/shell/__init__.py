"""Finding every command that a line of bash would run.

tree-sitter silently misreads some bash, so only forms on a short list are accepted. All else is refused.
"""
