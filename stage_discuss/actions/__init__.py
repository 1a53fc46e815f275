"""What the user does to a discussion or a repository, apart from carrying turns and promoting."""
