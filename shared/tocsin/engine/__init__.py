"""The pure engine: triggers, their state and a stretch of the log in; decisions out."""
