"""A run's brief: its keys, and how it is read and edited."""
