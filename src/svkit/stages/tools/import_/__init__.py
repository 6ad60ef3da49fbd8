"""Bring in other toolkits' vectors, features, scores and keys."""
