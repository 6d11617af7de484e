PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run demo test lint types lock

# Options for `up` go in ARGS: make run ARGS="--port 9000 --offline"
run: $(VENV)/.installed
	$(BIN)/cryptosent up $(ARGS)

demo: $(VENV)/.installed
	$(BIN)/cryptosent up --demo $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python .ci/check_tables.py
	CRYPTOSENT_HOME=$(VENV)/home $(BIN)/mypy
	CRYPTOSENT_HOME=$(VENV)/home $(BIN)/cryptosent makemigrations --check --dry-run

types: $(VENV)/.installed
	CRYPTOSENT_HOME=$(VENV)/home $(BIN)/cryptosent spectacular --file examples/typescript/schema.yaml
	cd examples/typescript && npm install --silent --no-package-lock && npm run --silent check

lock: $(VENV)/.installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --custom-compile-command "make lock" pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --custom-compile-command "make lock" pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt

$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
