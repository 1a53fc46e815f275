"""What comes back from a model: finding the round in a paste, its writer, and repairs."""
