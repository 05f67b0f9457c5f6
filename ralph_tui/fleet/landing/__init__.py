"""What becomes of an ended run's work: accepting, updating, publishing, rejecting and cleaning."""
