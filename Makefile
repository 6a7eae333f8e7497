# Each target first builds .venv, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run test lint wheel-check oldest-gymnasium

run: .venv/installed  ## train an agent on wins and losses alone, and compare it with two counters
	$(BIN)/blackjack-rl train --recipe dqn-count $(ARGS)

test: lint  ## lint, type-check and test
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-check: .venv/installed-dev  ## build a wheel, and train briefly from it outside the checkout
	.ci/wheel-check $(abspath $(BIN))/python

oldest-gymnasium: .venv/installed-dev  ## the tests again, on the oldest supported Gymnasium
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/oldest gymnasium==1.2.2
	PYTHONPATH=$(abspath .venv/oldest) $(BIN)/pytest -n 2 $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -e '.[dev]'
	touch $@
