"""A discussion and facts about it in, findings out."""
