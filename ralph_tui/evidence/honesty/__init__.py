"""Finding work that passes the check in the wrong way: weakened tests, special cases and leaked secrets."""
