# numkong and onnxruntime have no wheels yet for the Python after the one in .python-version.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/demo
	$(BIN)/embedstore demo

# BLAS and OpenMP threads that spin while idle would take the other test processes' cores.
test: lint .venv/gensim
	OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive \
		$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/python docs/generate.py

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

# PyPI's gensim does not build on this Python, but conda-forge has one. Without it, its tests skip.
.venv/gensim: | .venv/dev
	-micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge --no-deps 'gensim=4.4.*=py314*' \
		&& ln -s $(CURDIR)/$@/lib/python3.14/site-packages/gensim* .venv/lib/python3.14/site-packages
