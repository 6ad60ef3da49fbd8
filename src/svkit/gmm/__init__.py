"""Diagonal Gaussian mixtures: likelihoods, EM and MAP."""
