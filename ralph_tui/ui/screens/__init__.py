"""The main screen and the review."""
