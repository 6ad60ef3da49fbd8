"""From a config to a graph of stage runs, and running it in an experiment's folder."""
