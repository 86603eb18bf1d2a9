PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint peers bench docs weights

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

peers: .venv-mediapipe

.venv-mediapipe:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet mediapipe==0.10.14

bench: install peers
	$(BIN)/python -m benchmarks $(ONLY)

docs: install
	$(BIN)/enhstream stages --markdown > docs/stages.md

# The two networks take a core each: make -j2 weights. Without these limits, glibc returns memory at every step.
TRAIN := MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000 PYTHONPATH=. .venv-training/bin/python

weights: training/run/people.done training/run/subject.done

training/run/%.done: training/run/kinds.json
	$(TRAIN) training/train.py $*
	cp training/run/$*.onnx enhstream/vision/weights/
	touch $@

training/run/kinds.json: | .venv-training
	$(TRAIN) training/sort.py

.venv-training:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet -r training/requirements.txt
