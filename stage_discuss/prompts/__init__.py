"""What goes out to a model."""
