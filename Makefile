PYTHON ?= python3
BIN := .venv/bin
LLAMA := .venv/llama/bin/llama-server
# The release that the tests are known to pass with. The `infer` extra admits others.
TORCH ?= torch==2.13.0

BIOME := .venv/biome/bin/biome

.PHONY: demo test pytest lint check-wheel programs reference

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" bash examples/demo.sh $(FILES)

# The wheel is checked beside the tests, unless PYTEST narrows them. Either can fail the run.
test: lint programs $(LLAMA)
	$(MAKE) --jobs=2 --keep-going pytest $(if $(PYTEST),,check-wheel)

pytest: .venv/installed-for-tests
	PATH="$$PATH:/usr/sbin" OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest $(or $(PYTEST),-n 2 --dist loadfile)

check-wheel:
	PYTHON=$(PYTHON) bash tests/check_install.sh wheel

programs:
	bash tests/install_programs.sh

lint: .venv/installed-for-tests $(BIOME)
	$(BIOME) lint --error-on-warnings annotate qc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python -m tests.command_reference

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[dev,infer,ray]'
	touch $@ .venv/installed

# The linter of our JavaScript is one program, from conda-forge or else from npm.
$(BIOME): | $(BIN)/python
	@if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/biome" --channel conda-forge 'biome=2'; \
	else npm install --silent --global --prefix "$(CURDIR)/.venv/biome" @biomejs/biome@2; fi

$(LLAMA): | $(BIN)/python
	@if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/llama" --channel conda-forge 'llama.cpp=*=cpu*'; \
	else echo "No micromamba: the llama.cpp tests need llama-server on the PATH, or they skip."; fi
