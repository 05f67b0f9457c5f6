PYTHON ?= python3
BIN := .venv/bin
ISOLATED := scripts/in-memory scripts/loopback-only
NPM_TOOLS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	opencode-ai@1.19.5 typescript@5.9.3

.PHONY: demo test pytest slow quick newest-git faults lint benchmark pictures tmux

demo: .venv/product tmux
	$(BIN)/ralph-cockpit demo

test: .venv/development tmux .tools/agents
	$(MAKE) --jobs 2 lint pytest

pytest: .venv/development tmux .tools/agents
	$(ISOLATED) $(BIN)/python -m pytest -n 4 --dist worksteal -q -m "not slow"

slow: .venv/development tmux .tools/agents
	$(ISOLATED) $(BIN)/python -m pytest -n 4 --dist worksteal -q -m slow

quick: .venv/development
	$(BIN)/python -m pytest -n 2 -q tests/unit

newest-git: .venv/development tmux .tools/git/only/git
	PATH="$(CURDIR)/.tools/git/only:$$PATH" $(ISOLATED) $(BIN)/python -m pytest -n 4 --dist worksteal -q \
		tests/unit/test_users_git.py tests/unit/test_snapshots.py tests/scenario/test_workspace.py \
		tests/scenario/test_landing.py tests/scenario/test_review.py tests/scenario/test_pull_requests.py \
		tests/scenario/test_branches.py tests/scenario/test_sandbox.py

faults: .venv/development tmux
	THOROUGHNESS=20 $(ISOLATED) $(BIN)/python -m pytest -n 3 -q --timeout 3000 \
		tests/scenario/test_kills.py tests/scenario/test_faults.py tests/scenario/test_any_edits.py \
		tests/scenario/test_any_plan.py tests/scenario/test_any_landing.py \
		tests/scenario/test_gate_against_bash.py tests/unit/test_any_bytes.py

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	echo linux darwin | xargs -n 1 -P 2 sh -c '$(BIN)/mypy --platform $$0 --cache-dir .mypy_cache/$$0'
	$(BIN)/lint-imports

benchmark: .venv/development tmux
	scripts/loopback-only $(BIN)/python benchmarks/speed
	$(BIN)/python benchmarks/gate.py
	$(BIN)/python benchmarks/flags.py
	$(BIN)/python benchmarks/cheats
	$(BIN)/python benchmarks/noise.py
	$(BIN)/python benchmarks/growth.py

pictures: .venv/product tmux
	$(BIN)/python scripts/pictures.py docs

tmux:
	@scripts/install-missing tmux tmux

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-missing python3-venv python3-venv
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/product

# In a folder of its own, so that the rest of that environment stays off the PATH.
.tools/git/only/git:
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools/git --channel conda-forge git
	mkdir -p $(@D) && ln -s ../bin/git $@

# Without npm the tests of the real agent are skipped, except in CI.
.tools/agents: Makefile
	@if command -v npm >/dev/null; then \
		mkdir -p .tools && npm install --prefix .tools --no-package-lock --no-audit --no-fund $(NPM_TOOLS) && touch $@; \
	fi
