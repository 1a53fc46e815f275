"""Decision records: reading them, composing a new one, and writing it to its place."""
