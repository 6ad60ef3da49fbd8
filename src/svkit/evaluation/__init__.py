"""From scores to error rates, plots and reports."""
