"""The command line: it parses arguments, sends requests, and prints."""
