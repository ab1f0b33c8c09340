PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs floors

demo: .venv/demo
	$(BIN)/embedstore demo

# BLAS and OpenMP threads that spin while idle would take the other test processes' cores.
test: lint
	OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive \
		$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/python docs/generate.py

# The tests on the oldest versions that pyproject.toml allows. Those need the oldest Python, 3.11.
# The second install adds the test tools and keeps what the first one chose.
floors: .venv/dev
	$(BIN)/uv venv -q --clear -p $(BIN)/python .venv/floors
	$(BIN)/uv pip install -q -p .venv/floors --resolution lowest-direct -r pyproject.toml \
		--extra dask --extra demo --extra documents --extra icu --extra plot --extra web --extra word2vec
	$(BIN)/uv pip install -q -p .venv/floors -e '.[dev]'
	.venv/floors/bin/pytest -q -n auto --maxprocesses 4

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q uv

.venv/demo: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode -p .venv -e '.[demo]'
	touch $@

# The explorer's tests need a browser: the machine's own, or Debian's, or Playwright's.
.venv/dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode -p .venv -e '.[dev]'
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| (apt-get update -qq && apt-get install -y -qq chromium) >/dev/null 2>&1 \
		|| $(BIN)/playwright install chromium
	touch $@
