"""Edits a script, to make it smaller or to make it check itself."""
