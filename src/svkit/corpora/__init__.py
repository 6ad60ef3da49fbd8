"""One module per corpus: its native layout in, data directories and trials out."""
