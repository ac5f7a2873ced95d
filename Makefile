PYTHON ?= python3
BIN := .venv/bin
FRAMEWORKS := openai-agents pydantic-ai-slim langchain-mcp-adapters
CLIENTS := $(patsubst %,.tools/clients/%/.done,node_modules $(FRAMEWORKS))

.PHONY: demo test test-clients lint eval peers

demo: .venv/.base
	$(BIN)/gcf-proxy demo

test: .venv/.dev peers
	$(BIN)/pytest -n 3

# Real clients, in a network namespace that has only loopback. Needs Linux on x64, and Node 22.
test-clients: .venv/.dev $(CLIENTS)
	unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh \
		$(BIN)/pytest tests/clients --timeout 900 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

eval: .venv/.base
	$(BIN)/python -m eval

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.base

# The real servers and clients that the end-to-end tests use. Without npm, those tests skip.
peers: .tools/sqlite/.done $(if $(shell command -v npm),tests/node/node_modules/.done)

# This server needs the 1.x SDK, so it has an environment of its own.
.tools/sqlite/.done:
	$(PYTHON) -m venv .tools/sqlite
	.tools/sqlite/bin/pip install --quiet mcp-server-sqlite 'mcp<2'
	touch $@

tests/node/node_modules/.done: tests/node/package.json
	cd tests/node && npm install --no-audit --no-fund --no-package-lock --loglevel=error
	touch $@

# The newest of each client. Remove .tools/clients to get newer ones.
.tools/clients/node_modules/.done:
	npm install --prefix .tools/clients --ignore-scripts --no-audit --no-fund --no-package-lock \
		@openai/codex @anthropic-ai/claude-code @google/gemini-cli opencode-ai
	touch $@

# The frameworks need different versions of the MCP SDK, so each has an environment of its own.
.tools/clients/pydantic-ai-slim/.done: WITH := 'pydantic-ai-slim[mcp,openai]'
.tools/clients/langchain-mcp-adapters/.done: WITH := langchain langchain-openai
.tools/clients/%/.done:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $* $(WITH)
	touch $@
