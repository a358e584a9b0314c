"""The use cases: accept, decide, launch, settle, replay, and the changes to definitions."""
