"""Decisions on recordings."""
