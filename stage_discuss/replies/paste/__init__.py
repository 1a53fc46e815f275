"""Finding a round in whatever a chat, a browser or a terminal made of it."""
