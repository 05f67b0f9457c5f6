"""The readers of test runners."""
