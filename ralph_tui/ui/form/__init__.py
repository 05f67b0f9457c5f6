"""The form in which a new loop is written."""
