"""From score files to tables, plots and the page."""
