PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint wheel peers

demo: install
	$(BIN)/brinell demo $(ARGS)

install: .venv/installed

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	$(BIN)/brinell compile
	touch $@

tests/peers/node_modules/.package-lock.json: tests/peers/package-lock.json
	cd tests/peers && npm ci --silent --ignore-scripts --no-audit --no-fund

test: install lint tests/peers/node_modules/.package-lock.json
	sh tests/install-servers.sh
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: install
	sh tests/check-wheel.sh

# The benchmarks' own environment. mealpy pins an old NumPy, and ROSS an old protobuf, that they do not need here.
peers:
	$(PYTHON) -m venv --clear .peers
	.peers/bin/python -m pip install --quiet ross-rotordynamics
	.peers/bin/python -m pip install --quiet -c constraints.txt -e '.[dev]' fast-vmdpy pysdkit EntropyHub pandas opfunu
	.peers/bin/python -m pip install --quiet --no-deps mealpy
