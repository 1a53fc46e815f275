- repo: local
  hooks:
    - id: discuss-why
      name: discuss why
      entry: >-
        git -c 'alias.discuss-why=!if command -v discuss >/dev/null; then discuss why --staged;
        else echo "Skipped: discuss is not installed."; fi' discuss-why
      language: system
      always_run: true
      pass_filenames: false
      verbose: true
