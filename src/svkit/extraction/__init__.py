"""From the audio of a data directory to frames, and from frames or audio to vectors, a task at a time."""
