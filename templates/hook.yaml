- repo: local
  hooks:
    - id: discuss-lint
      name: discuss lint
      entry: discuss lint
      language: system
      always_run: true
      pass_filenames: false
      stages: [pre-commit]
      verbose: true
