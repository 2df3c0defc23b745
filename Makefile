PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable
# mypy and import-linter need the packages laid out as the wheel has them.
TREE := build/tree

.PHONY: demo test pytest lint format bench pin

demo: .venv/.installed
	$(BIN)/fingen demo

test: lint pytest

# The two workers fill the cores, and memory that is freed is kept for the next array.
pytest: export OPENBLAS_NUM_THREADS = 1
pytest: export MALLOC_MMAP_THRESHOLD_ = 33554432
pytest: export MALLOC_TRIM_THRESHOLD_ = 268435456
pytest: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TREE) && mkdir -p $(TREE)/fingen
	ln -s $(addprefix ../../../,fingen/__init__.py cli deployments flows tasks) $(TREE)/fingen
	ln -s ../../fingen_models $(TREE)
	cd $(TREE) && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache fingen fingen_models
	cd $(TREE) && ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml

format: .venv/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# A script that misses its target does not stop the others. docs/benchmarks.md has the longer studies.
bench: .venv/.installed-bench
	-$(BIN)/python benchmarks/functions.py
	-$(BIN)/python benchmarks/commands.py
	-$(BIN)/python benchmarks/reading.py
	-$(BIN)/python benchmarks/output.py
	-$(BIN)/python benchmarks/scale.py

# Pins what .venv holds now. A build tag such as +cpu is dropped, so that the pins hold anywhere.
pin:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/.installed

.venv/.installed-bench: .venv/.installed-dev
	$(INSTALL) '.[dev,bench]'
	touch $@
