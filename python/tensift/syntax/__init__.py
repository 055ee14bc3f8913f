"""What can be told about a script without running it."""
