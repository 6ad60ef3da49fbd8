"""Diagonal Gaussian mixtures: the likelihood kernel, EM and MAP."""
