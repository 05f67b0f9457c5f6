"""One run, held for writing: what the runner, the observers and the commands share."""
