"""One turn of an agent: its prompt, its process and what is recorded of it."""
