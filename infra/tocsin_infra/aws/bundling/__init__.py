"""Lambda bundles, built without Docker."""
