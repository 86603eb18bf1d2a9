PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := .venv-uv/bin/uv

.PHONY: install demo test lint peers bench docs install-training test-training weights

install: $(VENV)/.installed

# uv finds the Python that .python-version names, or fetches it.
$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv

$(VENV)/.installed: pyproject.toml .python-version | $(UV)
	@command -v $(firstword $(CXX)) >/dev/null || { echo 'PyMaxflow needs a C++ compiler: see "Installing" in README.md' >&2; exit 1; }
	$(UV) venv --quiet --clear $(VENV)
	$(UV) pip install --quiet --compile-bytecode --python $(VENV) --editable . --group dev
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

peers: install .venv-mediapipe
	$(UV) pip install --quiet --python $(VENV) --group peers

.venv-mediapipe: | $(UV)
	$(UV) venv --quiet --python '>=3.11,<3.13' $@
	$(UV) pip install --quiet --python $@ mediapipe==0.10.14

bench: peers
	$(BIN)/python -m benchmarks $(ONLY)

docs: install
	$(BIN)/enhstream stages --markdown > docs/stages.md
	$(BIN)/python -m benchmarks.readme

install-training: .venv-training/.installed

# PyTorch is large, so it has an environment of its own.
.venv-training/.installed: pyproject.toml .python-version | $(UV)
	$(UV) venv --quiet --clear $(@D)
	$(UV) pip install --quiet --python $(@D) --editable . --group dev --group training
	touch $@

test-training: install-training
	.venv-training/bin/python -m pytest -q --disable-warnings training/tests

# Each recipe takes a core: make -j2 weights RECIPES="matte people"
RECIPES ?= stills people subject tracker matte judge

weights: $(RECIPES:%=weights-%)

weights-%: install-training
	.venv-training/bin/python -m training $*
	cp training/run/$*.$(if $(filter judge,$*),json,onnx) enhstream/models/weights/
