PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv pip install --quiet --python $(BIN)/python

# Without cached bytecode, every process that the demo or a test starts would spend seconds compiling libraries.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs migration

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

# One stamp for each extra, so that each target installs only what it needs.
$(VENV)/%.installed: pyproject.toml | $(BIN)/uv
	$(UV) --editable ".[$*]"
	touch $@

.PRECIOUS: $(VENV)/%.installed

# make demo [PORT=8000] [DATA=folder]
demo: $(VENV)/celery.installed
	DEMO_PORT="$(PORT)" DEMO_DATA="$(DATA)" $(BIN)/python manage.py demo

test: $(VENV)/celery.installed $(VENV)/test.installed
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/celery.installed $(VENV)/test.installed $(VENV)/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports

docs: $(VENV)/docs.installed
	$(BIN)/mkdocs build --strict

# Until the first release of the stored format, there is a single migration.
migration: $(VENV)/lint.installed
	rm -f recommender/migrations/0*.py
	$(BIN)/python -m django makemigrations recommender --no-header --settings tests.settings
	$(BIN)/ruff check --quiet --fix-only recommender/migrations
	$(BIN)/ruff format --quiet recommender/migrations
