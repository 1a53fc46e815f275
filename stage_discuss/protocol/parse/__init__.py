"""From the text of a discussion to its model. `discussion.parse` is the way in."""
