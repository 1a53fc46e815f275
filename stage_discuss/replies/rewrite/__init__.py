"""Putting a round into the protocol's own words and shape, around what the model wrote.

A stored discussion is read strictly, so that its meaning never changes. Everything that reads
a model generously happens here, once, before the round is written.
"""
