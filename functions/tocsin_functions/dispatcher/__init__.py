"""Decides, launches and checks on firings, from one Scheduler tick until the next."""
