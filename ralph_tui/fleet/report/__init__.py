"""The morning report: what the runs did, and how far it can be trusted."""
