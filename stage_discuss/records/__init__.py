"""The decision record, and one module for each kind of destination."""
