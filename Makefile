# Each target sets up .venv first. With a sourced ROS 2 install it uses that one's rclpy.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A sourced install puts rclpy on PYTHONPATH.
SYSTEM_ROS := $(wildcard $(addsuffix /rclpy,$(subst :, ,$(PYTHONPATH))))
# These tests run nodes against the clock, so they run one at a time.
REAL_TIME := test/control/nodes test/eval/nodes/test_console.py test/eval/nodes/test_trial_node.py test/test_launch.py
TORCH ?= torch==2.13.0

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo benchmark test test-oldest test-kilted lint docs

demo: $(VENV)/.installed
	$(BIN)/ballplate twin $(ARGS)

benchmark: $(VENV)/.installed
	$(BIN)/ballplate benchmark --graph $(ARGS)

test: lint
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(addprefix --ignore ,$(REAL_TIME))
	$(BIN)/python -m pytest $(REAL_TIME)

test-oldest: .venv-oldest/.installed
	.venv-oldest/bin/pytest -q test/control test/sim test/eval test/test_stored.py \
		--ignore test/control/nodes --ignore test/eval/nodes

test-kilted: .venv-kilted/.installed
	.venv-kilted/bin/pytest -q test/control/nodes test/eval/nodes

lint: $(VENV)/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.installed
	$(BIN)/python -m ballplate_eval.settings_page

$(VENV)/.installed: setup.py
ifeq ($(SYSTEM_ROS),)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[ros,console]"
else
	@$(PYTHON) -m ballplate_control.requirements
	$(PYTHON) -m venv --system-site-packages $(VENV)
# The system's libraries are built for its NumPy, and colcon needs an older setuptools than torch
# would bring. The constraints hold for every later pip install in this environment too.
	$(PYTHON) -c "import numpy; print(f'numpy=={numpy.__version__}\nsetuptools<80')" > $(VENV)/constraints.txt
	$(BIN)/python -m pip config --quiet --site set install.constraint "$(abspath $(VENV))/constraints.txt"
	$(BIN)/python -m pip install --quiet --editable ".[console]"
endif
	touch $@

$(VENV)/.developer: $(VENV)/.installed
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[train,cluster,test]"
	touch $@

# Ubuntu 24.04's libraries, and the others at their lower bounds. It needs Python 3.10 or 3.11.
.venv-oldest/.installed: setup.py
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install --quiet --no-deps --editable .
	.venv-oldest/bin/pip install --quiet --no-warn-conflicts hypothesis psutil pytest==7.4.4 pyparsing==3.1.1 \
		$$(.venv-oldest/bin/python .ci/lower_bounds.py)
	touch $@

.venv-kilted/.installed: setup.py
	$(PYTHON) -m venv .venv-kilted
	.venv-kilted/bin/pip install --quiet hypothesis psutil pytest --editable . \
		"ros-rclpy[fastrtps]==9.1.2" ros-common-interfaces==5.5.1
	touch $@
