"""A draft of the record: prose by a model or the user, tied to the points by tags."""
