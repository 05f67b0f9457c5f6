"""Writing a brief: the wizard's draft, proposals, advice and the trial of a check."""
