"""What the tabs and the review show, as entries. No widget here, only text."""
