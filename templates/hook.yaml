- repo: local
  hooks:
    - id: discuss-lint
      name: discuss lint
      # It passes without discuss, unless discussions are tracked. Git lends its shell, on Windows too.
      entry: >-
        git -c 'alias.discuss-lint=!f() {
        if command -v discuss >/dev/null; then discuss lint "$@";
        elif grep -qs "^[^#=]*track[^=]*=[^#]*true" discuss.toml; then
        echo "Discussions are tracked here: install stage-discuss, which has the discuss command."; exit 1;
        else echo "Skipped: discuss is not installed."; fi; }; f' discuss-lint
      language: system
      always_run: true
      pass_filenames: false
      verbose: true
