"""Who is next or why to stop, and the loops that act on it."""
