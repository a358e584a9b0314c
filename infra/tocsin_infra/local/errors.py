class StartupError(Exception):
    """Something cannot start. The message is for the user: the cause, and what would be right."""
