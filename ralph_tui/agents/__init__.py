"""The agent CLIs: what each can do, how it is started, and how its output is read."""
