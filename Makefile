PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/node_modules/.bin:$(PATH)

.PHONY: demo test check bench fuzz docs pictures

demo: $(VENV)/.installed
	sh scripts/demo.sh

test: $(VENV)/.dev .tools/bin/pyadr
	$(BIN)/pytest -n auto

check: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict stage_discuss

bench: $(VENV)/.dev
	-npm install --silent --prefix .tools markdownlint-cli2
	$(BIN)/python benchmarks/bench.py

fuzz: $(VENV)/.dev
	$(BIN)/pip install --quiet atheris
	$(BIN)/python scripts/fuzz.py reader
	$(BIN)/python scripts/fuzz.py cleaner

docs: $(VENV)/.dev
	$(BIN)/python scripts/reference.py

pictures: $(VENV)/.dev
	$(BIN)/python scripts/pictures.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# pyadr pins old libraries, so it gets an environment of its own.
.tools/bin/pyadr:
	$(PYTHON) -m venv .tools/pyadr
	.tools/pyadr/bin/pip install --quiet pyadr
	mkdir -p .tools/bin
	ln -sf ../pyadr/bin/pyadr $@
