"""Worktrees, checkpoints and restore: the only place that speaks to git."""
