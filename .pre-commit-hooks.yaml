- id: discuss-lint
  name: discuss lint
  description: Check the discussions in every .discuss/ folder.
  entry: discuss lint
  language: python
  # Git ignores the discussions, so pre-commit would never pass their names.
  always_run: true
  pass_filenames: false
  # Without this, pre-commit hides warnings.
  verbose: true
