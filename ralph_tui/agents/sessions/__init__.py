"""The sessions of Claude Code and Codex that we did not start. Nothing here writes to their folders."""
