"""Model sources (a server, or a command) and reply parsing."""
