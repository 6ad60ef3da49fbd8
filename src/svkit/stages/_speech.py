"""Moved to passes/speech.py."""

from svkit.passes.speech import warn_silent

__all__ = ["warn_silent"]
