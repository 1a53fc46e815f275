"""`relay`: the loop, one model's turn in it, and what it reads and writes."""
