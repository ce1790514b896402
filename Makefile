PYTHON ?= python3
VENV ?= .venv
DATA ?= data
SUITES ?=
BIN := $(VENV)/bin

.PHONY: demo test lint test-oldest test-browser test-encoder test-label-studio test-consumers test-live bench reproduce docs clean
.SECONDARY:

# Set up, and show what the consensus does with a poor simulated crowd.
demo: $(VENV)/.core
	@PATH="$(abspath $(BIN)):$$PATH" sh data_samples/demo.sh

# Set up, lint, check types and run the tests.
test: lint
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests again, with each dependency at the lower bound that pyproject.toml states.
test-oldest:
	$(PYTHON) -m venv $(VENV)-oldest
	sed -n '/^dependencies/,/^]/p; /^cluster/p' pyproject.toml | sed 's/\[distributed\]//' \
		| grep -oE '[a-z-]+>=[0-9.]+' | sed 's/>=/==/' > $(VENV)-oldest/bounds.txt
	$(VENV)-oldest/bin/pip install -q -c $(VENV)-oldest/bounds.txt -e '.[dev]'
	$(VENV)-oldest/bin/pytest -q -n auto

# Uses the Chromium on PATH, or else the one that `playwright install chromium` fetches.
test-browser: $(VENV)/.with-dev $(VENV)/.with-browser
	$(BIN)/pytest -q -m browser

test-encoder: $(VENV)/.with-dev $(VENV)/.with-encoders
	$(BIN)/pytest -q -m encoder

test-label-studio: $(VENV)/.with-dev $(VENV)/.with-label-studio
	$(BIN)/pytest -q tests/tools/test_label_studio_sdk.py

test-consumers: $(VENV)/.with-dev $(VENV)/.with-consumers
	$(BIN)/pytest -q -m consumers

# Label Studio pins many packages, so it gets an environment of its own.
test-live: $(VENV)/.with-dev $(VENV)-label-studio/bin/label-studio
	LABEL_STUDIO=$(abspath $(VENV))-label-studio/bin/label-studio $(BIN)/pytest -q -m live

$(VENV)-label-studio/bin/label-studio:
	$(PYTHON) -m venv $(VENV)-label-studio
	$(VENV)-label-studio/bin/pip install -q label-studio

# For example: make bench DATA=path/to/data SUITES="sequences speed"
bench: $(VENV)/.with-bench $(if $(filter encoders,$(SUITES)),$(VENV)/.with-encoders)
	$(BIN)/python -m benchmarks $(DATA) $(SUITES)

reproduce: $(VENV)/.core
	$(BIN)/python -m benchmarks.reproduce $(DATA) out

# The settings reference derives from the declarations; a test fails when it is stale.
docs: $(VENV)/.core
	$(BIN)/crowdtk settings -o docs/settings.yaml

clean:
	rm -rf $(VENV) build dist out $(VENV)-label-studio $(VENV)-oldest

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.with-%: $(VENV)/.core
	$(BIN)/pip install -q -e '.[$*]'
	@touch $@
