"""Takes in emitted events."""
