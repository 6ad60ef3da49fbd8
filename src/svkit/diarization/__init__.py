"""Telling voices apart, on arrays: within a recording, across its channels, and among whole recordings."""
