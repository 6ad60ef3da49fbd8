"""Fitting models to archives that need not fit in memory."""
