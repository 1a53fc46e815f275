PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	@earendil-works/pi-coding-agent@1.10.0 reasonix@1.38.11
export PATH := $(BIN):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/node_modules/.bin:$(PATH)

.PHONY: demo test test-long test-agents test-lowest compare check bench fuzz docs pictures

demo: $(VENV)/.installed
	sh scripts/demo.sh

# Tests that need adr, chromium, xclip or Xvfb skip without it, except in CI. They run every
# `console` block in the manual. For a long search over commands and accidents, run
# `ACCIDENT_RUNS=400 .venv/bin/pytest tests/scenarios/test_accidents.py`.
test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal -m "not long"

# A fault at every write of each command, most seeds of each search, the page at every width by
# mouse and keys, installing from a wheel, from git and by pre-commit, and other slow stories.
test-long: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal -m long

# The real agent CLIs against mocks, in a network that has only loopback. It needs Linux and Node 22;
# CI replays their output instead.
test-agents: $(VENV)/.dev
	npm install --silent --prefix .tools/agents $(AGENTS)
	PATH=$(CURDIR)/.tools/agents/node_modules/.bin:$$PATH unshare --map-root-user --net \
		sh -c 'ip link set lo up && pytest -n auto tests/agents/real'

# The tests, with the oldest release of each dependency that pyproject.toml allows.
# That click brings an old `llm`, which imports httpx without declaring it.
test-lowest:
	$(PYTHON) -m venv --clear .tools/lowest
	$(PYTHON) scripts/lowest.py > .tools/lowest/constraints.txt
	.tools/lowest/bin/pip install --quiet --constraint .tools/lowest/constraints.txt --editable '.[dev]' httpx
	.tools/lowest/bin/pytest -n auto

# Release 0.4.0 must read every discussion in the tests as we do: IDs, stances, standings, and the
# rules and lines of lint. It needs the git history.
compare: $(VENV)/.dev .tools/0.4.0/bin/discuss
	rm -rf .tools/discussions && mkdir .tools/discussions
	KEEP_DISCUSSIONS=$(CURDIR)/.tools/discussions $(MAKE) test
	$(BIN)/python scripts/compare.py .tools/discussions .tools/0.4.0/bin/discuss

.tools/0.4.0/bin/discuss:
	$(PYTHON) -m venv .tools/0.4.0
	.tools/0.4.0/bin/pip install --quiet "git+file://$(CURDIR)@748556b"

check: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict stage_discuss

# The tables of docs/limits.md.
bench: $(VENV)/.dev .tools/0.4.0/bin/discuss
	-npm install --silent --prefix .tools markdownlint-cli2
	$(BIN)/python benchmarks/bench.py

# atheris on the reader and the reply cleaner.
fuzz: $(VENV)/.dev
	$(BIN)/pip install --quiet atheris
	$(BIN)/python scripts/fuzz.py reader
	$(BIN)/python scripts/fuzz.py cleaner

# The pages on commands and rules.
docs: $(VENV)/.dev
	$(BIN)/python scripts/reference.py

# The README's pictures.
pictures: $(VENV)/.dev
	$(BIN)/python scripts/pictures.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
