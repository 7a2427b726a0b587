# Every target makes .venv and installs and builds what it needs, incrementally.
# To use an environment of your own, into which nothing is installed: make test VENV=path
# ARGS goes to the tool: make test ARGS="-k sum", make bench ARGS="small strided"

PYTHON ?= python3
BIN = $(or $(VENV),.venv)/bin
PIP_INSTALL = $(BIN)/python -m pip install -qq
# The stamps that stand for these dependency groups of pyproject.toml.
needs = $(if $(VENV),,$(addprefix .venv/has-,$(1)))

.PHONY: demo test build install lint stubtest docs sanitize bench sweep
.PHONY: test-gpu bench-gpu build-gpu dist test-dist clean
.NOTPARALLEL:
export PYTHONPATH := $(CURDIR)

demo: install $(call needs,demo)
	$(BIN)/python examples/photo.py

test: install $(call needs,test)
	$(BIN)/python -m pytest $(ARGS)

# The compiler's warnings are about generated code; setup.py on its own shows them.
build: $(call needs,build)
	@echo "Building in place. The first time takes several minutes."
	CPPFLAGS="$(CPPFLAGS) -w" $(BIN)/python setup.py --quiet build_ext --inplace

install: build $(call needs,tensorcore)

lint: $(call needs,build lint)
	$(BIN)/ruff check .
	@find . \( -name build -o -name '.?*' \) -prune -o \( -name '*.pyx' -o -name '*.pxd' \) -print \
		| PATH="$(abspath $(BIN)):$$PATH" xargs cython-lint
	$(BIN)/python -m tools.templates
	$(BIN)/mypy

stubtest: install $(call needs,lint)
	$(BIN)/python -m mypy.stubtest tensorcore --concise --mypy-config-file pyproject.toml \
		--ignore-disjoint-bases --allowlist tools/stubtest_allowlist.txt --ignore-unused-allowlist

docs: install
	$(BIN)/python -m tools.reference
	$(BIN)/python -m tools.numpy_table

# A copy of the tree is built and tested, so the ordinary build stays as it is.
sanitize: $(call needs,build test) install
	$(BIN)/python -m tools.sanitize $(ARGS)

bench: install $(call needs,bench)
	$(BIN)/python -m bench $(ARGS)

sweep: install $(call needs,bench)
	$(BIN)/python -m bench.sweep $(ARGS)

# These run offline, in the active environment or VENV; docs/cuda.md lists what it must hold.
GPU_PYTHON = $(if $(VENV),$(BIN)/python,$(PYTHON))

test-gpu: build-gpu
	$(GPU_PYTHON) -m pytest --gpu -m cuda --numprocesses auto --maxprocesses 8 $(ARGS)

bench-gpu: build-gpu
	$(GPU_PYTHON) -m bench.gpu $(ARGS)

build-gpu:
	nvidia-smi --list-gpus
	TENSORCORE_BUILD_PTX=1 CPPFLAGS="$(CPPFLAGS) -w" $(GPU_PYTHON) setup.py --quiet build_ext --inplace

# The wheel is built from the sdist, which shows that the sdist is complete.
dist: $(call needs,dist)
	rm -rf dist
	env -u PYTHONPATH -u TENSORCORE_BUILD_ISA -u TENSORCORE_BUILD_PTX $(BIN)/pyproject-build
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --wheel-dir dist dist/*-linux_*.whl
	rm dist/*-linux_*.whl

test-dist: $(call needs,dist)
	$(BIN)/python -m tools.installs $(ARGS)

clean:
	rm -rf build dist *.egg-info .hypothesis .*_cache .venv/has-tensorcore
	rm -rf tensorcore/_cuda/ptx tensorcore/_cpu/libgomp* tensorcore/_tensor/elementwise.pyi
	find tensorcore -name '*.so' -delete

.venv/has-pip:
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) "pip>=25.1"
	touch $@

.venv/has-tensorcore: pyproject.toml | build
	$(PIP_INSTALL) --no-build-isolation --editable .
	touch $@

.venv/has-%: pyproject.toml .venv/has-pip
	$(PIP_INSTALL) --group $*
	touch $@
