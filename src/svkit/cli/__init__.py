"""The `svk` command."""
