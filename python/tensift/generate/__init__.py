"""The generators that write scripts, for what a graph cannot hold: modules in training, and Python's own state."""
