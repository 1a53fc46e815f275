"""What citations point to: the cited lines, whether they changed, and frozen references."""
