"""Finds the script in a file, a notebook or a pasted report."""
