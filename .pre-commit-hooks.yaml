- id: discuss-lint
  name: discuss lint
  description: Check the discussions in every .discuss/ folder.
  entry: discuss lint
  language: python
  # Git ignores the discussions, so pre-commit would never pass their names.
  always_run: true
  pass_filenames: false
  # It names no stage: pre-commit before 3.2 rejects `pre-commit`, and 4 warns of `commit`.
  # Without this, pre-commit hides warnings.
  verbose: true
- id: discuss-why
  name: discuss why
  description: Print the recorded decisions on the staged files. It never fails a commit.
  # pre-commit adds the files' names, which covers `git commit -a` and its own index.
  entry: discuss why --staged --
  language: python
  require_serial: true
  verbose: true
