PYTHON ?= python3
BIN := .venv/bin
DEMO ?= runs/demo
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --durations 10

.PHONY: install demo test test-slow test-all lint reference picture

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/developed: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster,lander]'
	touch $@

demo: .venv/installed
	$(BIN)/heurforge evolve tsp --run $(DEMO) --evaluations 24
	$(BIN)/heurforge solve examples/instances/cities.tsp --run $(DEMO)

test: .venv/developed
	$(PYTEST) -m "not slow"

test-slow: .venv/developed
	$(PYTEST) -m slow

test-all: test test-slow

lint: .venv/developed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python -m tests.support.reference > docs/commands.md

picture: .venv/installed
	$(BIN)/heurforge solve examples/instances/deliveries.vrp --time-limit 5 --out docs/routes.svg
