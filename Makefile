PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint bench docs weights

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/enhstream segment demo --output out/demo.mp4 --overwrite

test: install
	$(BIN)/python -m pytest -q --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

docs: install
	$(BIN)/enhstream stages --markdown > docs/stages.md

weights:
	$(PYTHON) -m venv .venv-training
	.venv-training/bin/python -m pip install --quiet -r training/requirements.txt
	.venv-training/bin/python training/train.py
	cp training/run/subject.onnx enhstream/stages/subject/
