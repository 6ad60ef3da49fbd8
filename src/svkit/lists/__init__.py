"""Text lists: data directories, trials and scores."""
