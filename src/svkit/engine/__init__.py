"""What every stage shares: settings, configs, the up-to-date check and the parallel map."""
