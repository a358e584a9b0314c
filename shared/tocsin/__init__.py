"""Tocsin's library: everything that its functions share."""
