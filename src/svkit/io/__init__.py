"""HDF5 archives, and other toolkits' files."""
