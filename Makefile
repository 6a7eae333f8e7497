# Each target first builds .venv, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run check test long-tests lint docs notebook bounds-check wheel-check light-check oldest-gymnasium examples

run: .venv/installed  ## train an agent on the cards and its winnings alone, and compare it with two counters
	$(BIN)/blackjack-rl train $(ARGS)

check: .venv/installed-dev  ## the quickest tests: the game, the released rollouts and the solver
	$(BIN)/pytest -n 2 --dist worksteal tests/env/kernel/test_rules_in_play.py tests/env/game \
		tests/env/test_v1.py tests/release/test_rollouts.py tests/agents/solver $(ARGS)

test: lint  ## lint, type-check and test
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

long-tests: .venv/installed-dev  ## measurements, trainings, a cluster and the slow commands
	$(BIN)/pytest -n 2 --dist worksteal -m long $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebook: .venv/installed-notebook  ## run the tutorial, and write it as a notebook with its outputs
	$(BIN)/python docs/notebook.py

docs: .venv/installed-docs  ## the manual as a site
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs . site
	cp site/README.html site/index.html
	@echo "Open site/index.html"

bounds-check: .venv/installed-dev  ## the kernel's tests, compiled afresh to check every index
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(abspath .pytest_cache/bounds) \
		$(BIN)/pytest tests/env/kernel tests/agents/test_hands.py $(ARGS)

wheel-check: .venv/installed-dev  ## build a wheel, and run its commands from a plain install
	.ci/wheel-check $(abspath $(BIN))/python

light-check: .venv/installed  ## install with no torch, and run what needs none
	.ci/light-check $(abspath $(BIN))/python

oldest-gymnasium: .venv/installed-dev  ## the tests that meet Gymnasium, on its oldest supported version
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/oldest gymnasium==1.2.2
	PYTHONPATH=$(abspath .venv/oldest) $(BIN)/pytest -n 2 tests/env tests/release \
		tests/agents/external tests/agents/evaluation/test_oracles.py tests/train/test_stable_baselines.py $(ARGS)

# These libraries are large and want different versions of things, so each gets an environment.
EXAMPLES := $(abspath examples/libraries)
LIBRARIES ?= zoo tianshou rllib minari transformers trl
NEEDS_zoo := rl-zoo3==2.9.2
NEEDS_tianshou := tianshou==2.1.0 'pandas<3'
NEEDS_rllib := 'ray[rllib]==2.61.0'
NEEDS_minari := 'minari[create,hdf5]==0.5.4'
NEEDS_transformers := transformers==5.27.1
NEEDS_trl := trl==1.21.0 transformers==5.27.1
RUN_zoo = $$bin/python -m rl_zoo3.train --algo ppo --env CountingBlackjack-v1 --seed 1 \
	--gym-packages blackjack_env --conf-file $(EXAMPLES)/zoo_ppo.yml --eval-freq -1 --verbose 0 \
	&& $$bin/blackjack-rl compare logs/ppo/CountingBlackjack-v1_1 hilo --trust --rounds 2M
RUN_tianshou = $$bin/python $(EXAMPLES)/tianshou_dqn.py
RUN_rllib = RAY_USAGE_STATS_ENABLED=0 $$bin/python $(EXAMPLES)/rllib_ppo.py
RUN_minari = MINARI_DATASETS_PATH=$$PWD $$bin/python $(EXAMPLES)/minari_dataset.py
RUN_transformers = $$bin/python $(EXAMPLES)/transformers_grade.py
RUN_trl = $$bin/python $(EXAMPLES)/trl_grpo.py

examples: $(LIBRARIES:%=example-%)  ## run the examples for other libraries, each in a scratch folder

example-%: .venv/examples/%/installed
	bin=$(abspath $(<D))/bin && scratch=$$(mktemp -d) && trap 'rm -r $$scratch' EXIT \
	&& cd $$scratch && $(RUN_$*)

.PRECIOUS: .venv/examples/%/installed
.venv/examples/%/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet $(shell grep ^torch== constraints.txt) -e . $(NEEDS_$*)
	touch $@

# A .venv that another Python made is replaced, if it never got installed or PYTHON is given.
VERSION_OF = $(shell $(1) -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)
OTHER_PYTHON := $(filter-out $(call VERSION_OF,$(BIN)/python),$(call VERSION_OF,$(PYTHON)))
ifneq ($(and $(OTHER_PYTHON),$(filter-out file,$(origin PYTHON))),)
.PHONY: .venv/installed
endif

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("This needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import platform as p, sys; release, _, chip = p.mac_ver(); release and (chip != "arm64" or int(release.split(".")[0]) < 14) and sys.exit("On a Mac, the pinned torch and numba need Apple silicon, and macOS 14 or later")'
	$(PYTHON) -m venv $(if $(OTHER_PYTHON),--clear) .venv
	$(INSTALL) -e .
	touch $@

.PRECIOUS: .venv/installed-%
.venv/installed-%: .venv/installed
	$(INSTALL) -e '.[$*]'
	touch $@
