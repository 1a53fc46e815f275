"""Where a record goes, and what else changes with it: indexes and earlier records."""
