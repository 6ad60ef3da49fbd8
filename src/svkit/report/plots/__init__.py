"""Figures, as matplotlib's objects. `style.render` gives the bytes of a PNG, PDF or SVG file."""
