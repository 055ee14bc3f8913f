"""Runs a user's script, and watches its calls of compiled functions."""
