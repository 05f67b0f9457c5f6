"""Judging loops that something else runs, live or from their git history."""
