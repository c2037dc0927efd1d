# docs/development.md describes these targets.

PYTHON ?= python3
DATA ?= simulated
export DATA

BIN := .venv/bin
INSTALLED := .venv/.installed
# A new folder each time, so that a demo never replaces an earlier one.
STUDY := studies/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: help venv demo test lint docs bench pins

help:
	@echo "make demo    run both papers' authenticators and open the dashboard (DATA=SOURCE)"
	@echo "make test    run the quick tests (ALL=1: also browsers, the course and the manual)"
	@echo "make lint    run ruff and mypy"
	@echo "make docs    build the manual and run the course, into site/ (NOTEBOOKS=0,3 or none)"
	@echo "make bench   measure speed and memory (TOPICS='features study')"
	@echo "make venv    only set up .venv"

venv: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dask,dev,docs,moabb]"
	@# braindecode imports torchaudio, whose compiled part fails beside torch's CPU build. It is optional.
	$(BIN)/python -c "import torchaudio" 2>/dev/null || rm .venv/lib/*/site-packages/torchaudio/lib/*.so
	touch $@

demo: venv
	$(BIN)/eegauth run "$$DATA" --out "$(STUDY)" --model vubm --model cnn --model vubm-entropy $(RUN_ARGS)
	$(BIN)/eegauth dashboard "$(STUDY)" $(DASHBOARD_ARGS)

test: venv
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup \
		--no-loadscope-reorder \
		$(if $(ALL),,-m "not slow") $(PYTEST_ARGS)

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: venv
	$(BIN)/mkdocs build
ifneq ($(NOTEBOOKS),none)
	$(BIN)/eegauth notebooks --out site/course --overwrite $(if $(NOTEBOOKS),--only "$(NOTEBOOKS)")
endif

bench: venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(TOPICS)

# Pins what .venv holds. A local version, as in torch's "+cpu", exists on some platforms only.
pins:
	echo "# The versions of the development install. Written by \`make pins\`." > constraints.txt
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' >> constraints.txt
