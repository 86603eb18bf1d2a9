PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := .venv-uv/bin/uv

.PHONY: install demo test lint peers bench docs weights

install: $(VENV)/.installed

# uv finds the Python that .python-version names, or fetches it.
$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv

$(VENV)/.installed: pyproject.toml .python-version | $(UV)
	@command -v $(firstword $(CXX)) >/dev/null || { echo 'PyMaxflow needs a C++ compiler: see "Installing" in README.md' >&2; exit 1; }
	$(UV) venv --quiet --clear $(VENV)
	$(UV) pip install --quiet --python $(VENV) --editable . --group dev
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

.venv-mediapipe: | $(UV)
	$(UV) venv --quiet --python '>=3.11,<3.13' $@
	$(UV) pip install --quiet --python $@ mediapipe==0.10.14

bench: install peers
	$(BIN)/python -m benchmarks $(ONLY)

docs: install
	$(BIN)/enhstream stages --markdown > docs/stages.md
	$(BIN)/python -m benchmarks.readme

# Each network takes a core: make -j3 weights. Without these limits, glibc returns memory at every step.
TRAIN := MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000 PYTHONPATH=. .venv-training/bin/python

weights: training/run/stills.done training/run/people.done training/run/subject.done training/run/judge.done

training/run/%.done: training/run/kinds.json
	$(TRAIN) training/train.py $* $(START)
	cp training/run/$*.onnx enhstream/models/weights/
	touch $@

# The subject network begins as an earlier one, which `make weights` makes at that commit.
training/run/subject.done: START = --start training/run/first.onnx
training/run/subject.done: training/run/first.onnx

training/run/first.onnx: training/run/kinds.json
	git show 965a953:enhstream/models/weights/subject.onnx > $@

training/run/judge.done: training/run/kinds.json
	$(TRAIN) training/judge.py
	cp training/run/judge.json enhstream/models/weights/
	touch $@

training/run/kinds.json: | .venv-training
	$(TRAIN) training/sort.py

.venv-training: | $(UV)
	$(UV) venv --quiet --seed --python '>=3.11,<3.14' $@
	$@/bin/python -m pip install --quiet -r training/requirements.txt --editable .
