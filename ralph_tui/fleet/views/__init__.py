"""The requests that only read: lists, details, diffs and output."""
