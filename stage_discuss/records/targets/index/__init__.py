"""Adding a record to the pages that list the others, in each page's own form."""
