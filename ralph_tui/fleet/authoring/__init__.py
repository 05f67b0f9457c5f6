"""Writing a brief: the form's draft, proposals, advice and the trial of a check."""
