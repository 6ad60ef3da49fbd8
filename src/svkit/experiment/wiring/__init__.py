"""Which stage feeds which, for each kind of system. This is the one place that says so."""
