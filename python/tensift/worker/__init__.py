"""Runs programs on the PyTorch under test."""
