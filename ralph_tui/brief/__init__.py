"""The typed brief and the user's settings."""
