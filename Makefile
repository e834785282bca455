PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest

.PHONY: demo test test-lowest lint docs bench

# What leans most on the libraries, and needs few kernels compiled.
QUICK := tests/traces tests/syntax/test_parser.py tests/syntax/test_errors.py tests/analysis/trees \
	tests/display/test_pictures.py tests/display/test_layout.py tests/cli/editing/test_server.py \
	tests/cli/repl/test_completion.py tests/extractors/gym tests/extractors/sc2/test_features.py \
	tests/extractors/sc2/test_observations.py tests/cli/test_jobs.py \
	--ignore tests/traces/test_public_data.py -k "not stable_baselines"

demo: $(VENV)/installed
	$(BIN)/smtl demo

test: $(VENV)/installed-test
	$(BIN)/pytest -q -n auto

# The oldest version of each dependency that pyproject.toml allows. Those need Python 3.11.
test-lowest: | $(BIN)/pip
	$(BIN)/pip install --quiet "uv>=0.8"
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[test]"
	$(LOWEST)/bin/pytest -q -n auto --disable-warnings $(QUICK)

lint: $(VENV)/installed-test $(VENV)/installed-lint docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-docs
	$(BIN)/mkdocs build --strict

bench: $(VENV)/installed-test $(VENV)/installed-bench
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing smtl and its dependencies into $(VENV). This happens once."
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
