"""Data directories and trials."""
