"""Files: audio, data directories, lists, HDF5 archives and other toolkits' formats."""
