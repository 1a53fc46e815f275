"""What a new record says: a model's draft and its checks, or an extract of the discussion."""
