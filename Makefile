PYTHON ?= python3
VENV ?= .venv
# Read by the shell, so that a path may hold spaces and quotes.
export DATA

.PHONY: demo test test-lowest lint docs pictures

demo: $(VENV)/.installed
ifdef DATA
	$(VENV)/bin/fadm compare "$$DATA" --out results
else
	$(VENV)/bin/fadm demo --out demo
endif

# Beside the other test process, the threads of BLAS and PyTorch would only wait for each other.
test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 $(VENV)/bin/python -m pytest -q -n 2 --dist loadfile

test-lowest: $(VENV)/.installed
	$(VENV)/bin/python -m pip install -q uv
	$(VENV)/bin/uv venv -q --clear --python $(VENV)/bin/python $(VENV)/lowest
	$(VENV)/bin/uv pip install -q --python $(VENV)/lowest --resolution lowest-direct -e ".[test,cnn]"
	$(VENV)/lowest/bin/python -m pytest -q

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

docs: $(VENV)/.installed-dev
	$(VENV)/bin/python -m sphinx -q -W -E -c docs . site
	@echo "The manual is site/docs/index.html"

pictures: $(VENV)/.installed-dev
	$(VENV)/bin/python docs/examples.py
	$(VENV)/bin/python docs/review_pictures.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(VENV)/bin/python -m pip install -q -e ".[dev]"
	touch $@
