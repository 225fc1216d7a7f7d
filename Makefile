PYTHON ?= python3
VENV ?= .venv
SOUNDS ?= ../shared/sounds
BIN = $(VENV)/bin

.PHONY: demo test lint model

demo: $(VENV)/requirements.txt
	$(BIN)/python manage.py demo $(if $(FOLDER),"$(FOLDER)") $(if $(PORT),--port $(PORT))

test: $(VENV)/requirements-dev.txt
	SOUNDS="$(SOUNDS)" OPENBLAS_NUM_THREADS=1 \
	$(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/requirements-dev.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

model: $(VENV)/requirements.txt
	$(BIN)/python -m classifier train "$(SOUNDS)/events" --all --encoder none -o classifier/data
	$(BIN)/python -m classifier train "$(SOUNDS)/events" --all -o classifier/data/clap
	rm classifier/data/clap/CREDITS.md classifier/data/clap/credits.csv  # The same as the light model's.
	$(BIN)/python -m classifier words "$(SOUNDS)/freesound_text.csv.gz" -o classifier/data/clap

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/requirements.txt $(VENV)/requirements-dev.txt: $(VENV)/%: % requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	touch $@
