"""What a discussion is, how it is read, and what follows from it. No disk, git or clock."""
