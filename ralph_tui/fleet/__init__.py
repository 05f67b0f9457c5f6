"""What can be done with the runs of one machine. Each operation is a typed request."""
