"""Models and vectors."""
