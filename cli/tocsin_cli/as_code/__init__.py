"""Triggers as code: from a file to a plan, and from a plan to the API."""
