"""Scoring a list of trials while the tests stream past, and normalising and fusing the scores."""
