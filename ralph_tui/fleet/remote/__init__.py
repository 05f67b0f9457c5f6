"""Runs on other machines, reached over SSH or through a command prefix."""
