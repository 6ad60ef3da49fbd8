"""Moved to passes/feature_settings.py."""

from svkit.passes.feature_settings import AudioSettings

__all__ = ["AudioSettings"]
