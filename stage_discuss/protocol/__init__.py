"""Text to a Discussion to standings, and back to text. No disk, git, clock or click."""
