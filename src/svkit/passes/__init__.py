"""Passes over archives: the mathematics applied slice by slice, on threads or on a cluster."""
