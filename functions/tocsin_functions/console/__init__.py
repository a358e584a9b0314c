"""The web console: static files that speak to the public API and nothing else."""
