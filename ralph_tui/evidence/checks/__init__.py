"""Reading a check: its command, its output, and the errors in that output."""
