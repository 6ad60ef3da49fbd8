"""Single recordings."""
