"""A trained system at work: bundles, enrolled speakers, and decisions on new recordings."""
