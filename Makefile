# Each target sets up .venv first. With a sourced ROS 2 install it uses that one's rclpy.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A sourced install puts rclpy on PYTHONPATH.
SYSTEM_ROS := $(wildcard $(addsuffix /rclpy,$(subst :, ,$(PYTHONPATH))))
TORCH ?= torch==2.13.0

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: benchmark test lint docs

benchmark: $(VENV)/.installed
	$(BIN)/ballplate benchmark --graph $(ARGS)

test: lint
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.installed
	$(BIN)/python -m ballplate_eval.settings_page

$(VENV)/.installed: setup.py
	$(PYTHON) -m venv $(if $(SYSTEM_ROS),--system-site-packages) $(VENV)
	$(BIN)/pip install --quiet --editable ".$(if $(SYSTEM_ROS),,[ros])"
	touch $@

$(VENV)/.developer: $(VENV)/.installed
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[train,cluster,test]"
	touch $@
