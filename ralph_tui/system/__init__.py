"""tmux, the process table, file watching, locks and folders."""
