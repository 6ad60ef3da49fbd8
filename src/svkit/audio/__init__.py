"""Audio in any common format, from files, commands or memory."""
