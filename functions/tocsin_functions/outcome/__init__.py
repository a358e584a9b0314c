"""Settles firings from Step Functions' status events."""
