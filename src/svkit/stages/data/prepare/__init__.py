"""Turn a corpus into data directories and trials.

Each command replaces only files that it wrote itself, and leaves those that would not change untouched.
"""
