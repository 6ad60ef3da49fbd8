"""Experiment configs: a section per stage, and named systems that override them."""

from svkit.engine.config.reading import read_config
from svkit.engine.config.sections import SEED, Config, Sections, split_key, words

__all__ = ["SEED", "Config", "Sections", "read_config", "split_key", "words"]
