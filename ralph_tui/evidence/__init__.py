"""Facts about a run, read from its files and from the output of its check."""
