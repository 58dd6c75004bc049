PYTHON ?= python3
# To use an environment that is already active, such as conda's: make demo ENV=$CONDA_PREFIX
ENV ?= .venv
BIN = $(ENV)/bin

.PHONY: demo test checks suite hub bench example

demo: $(ENV)/.installed
	"$(BIN)/python" -m demo demo-course

# Side by side, so that no core waits.
test: $(ENV)/.installed
	"$(BIN)/python" -m compileall -q bayeslabs helpers labkit demo
	$(MAKE) --no-print-directory -j2 checks suite

checks: $(ENV)/.installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/bayeslabs" build --check
	"$(BIN)/pytest" -q --nbval-lax --doctest-modules source helpers/reference.py

suite: $(ENV)/.installed
	"$(BIN)/pytest" -q -n auto --dist worksteal

# A real JupyterHub. It needs root, npm and /usr/bin/python3.
hub: $(ENV)/.installed
	PATH="$(abspath $(BIN)):$$PATH" "$(BIN)/python" -B -m pytest -qx -p no:cacheprovider tests/hub/test_hub.py

bench: $(ENV)/.installed
	"$(BIN)/python" -m bench

# Refreshes the graded notebook that is committed as an example.
example: demo
	rm -rf autograded/example-typical
	mkdir -p autograded/example-typical
	cp -R demo-course/autograded/102/lab1_bayes_factors autograded/example-typical/

$(ENV)/.installed: pyproject.toml
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(ENV)"
	"$(BIN)/python" -m pip install --quiet --editable ".[test]"
	touch "$@"
