"""The tests as they were at the start, held against the code as it is at the end."""
