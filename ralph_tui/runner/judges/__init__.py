"""What judges the work once its check passes: the experiments, the verifier and the final check."""
