"""Makes an interpreter whose PyTorch has a diff applied, and leaves the installed one as it is."""
