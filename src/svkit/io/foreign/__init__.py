"""Other toolkits' files. They are data alone: no command in them is run, and nothing is unpickled."""
