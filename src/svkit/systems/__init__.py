"""Fitted objects, which describe a recording, enrol speakers and score them. `system.py` is the place to start."""
