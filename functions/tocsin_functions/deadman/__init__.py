"""Called by a deadman's wait when it ends."""
