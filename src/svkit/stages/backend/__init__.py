"""Normalisation and classifiers."""
