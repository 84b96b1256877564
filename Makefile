PYTHON ?= python3
BIN := .venv/bin
# The pins are complete, and without --no-deps the pip of Debian 12 takes an extra for an unpinned package.
PIP_PINNED := install --quiet --no-deps --require-hashes --only-binary :all:
# The folder that holds the public photographs and recordings; see docs/models.md.
DATA ?= ../shared/data
# Fonts for the reader of screen depths; see models/digits.md.
FONTS ?= $(DATA)/fonts
BENCHMARKS ?= throughput live detect commands export page features control shared_bus
SCORES ?= wall relief distortion upsampler heading attitude lens found_lens classifier real_walls fractures rqd site specimens
PIN := uv pip compile --quiet --universal --generate-hashes --no-header pyproject.toml --group build

.PHONY: venv demo test lint check-page vendor soak bench scores models pins docs

venv: .venv/.ready

.venv/.ready: requirements/run.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip $(PIP_PINNED) -r $<
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv/.dev: requirements/dev.txt .venv/.ready
	$(BIN)/pip $(PIP_PINNED) -r $<
	touch $@

.venv-train/.ready: requirements/train.txt
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/pip $(PIP_PINNED) -r $<
	.venv-train/bin/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

node_modules/.ready: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

demo: venv
	$(BIN)/probe demo

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The page's JavaScript: linter, types and unit tests. Only this and `vendor` need Node.
check-page: node_modules/.ready
	node_modules/.bin/biome check --error-on-warnings
	node_modules/.bin/tsc
	node --test tests/js/

# After a change of version in package.json, and `npm install`.
vendor: node_modules/.ready venv
	$(BIN)/python -m probe.web.vendoring

soak: .venv/.dev
	$(BIN)/pytest -m soak --timeout 0

# The paper's networks are timed too once `make models`, or `make .venv-train/.ready`, has installed TensorFlow.
bench: .venv/.dev
	for name in $(BENCHMARKS); do $(BIN)/python -m tests.benchmarks.$$name || exit; done
	$(if $(wildcard .venv-train/.ready),.venv-train/bin,$(BIN))/python -m tests.benchmarks.paper

scores: .venv/.dev
	for name in $(SCORES); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

# The specimen network starts from the classifier's weights, so it comes last.
models: .venv-train/.ready
	for name in distortion upsampler classifier structures specimen; do \
		.venv-train/bin/python -m probe.training.$$name --data $(DATA) || exit; \
	done
	.venv-train/bin/python -m probe.training.structures --data $(DATA) --further --steps 3000
	.venv-train/bin/python -m probe.training.digits --fonts $(FONTS)

pins:
	$(PIN) --python-version 3.10 -o requirements/run.txt
	$(PIN) --python-version 3.10 --group dev --constraint requirements/run.txt -o requirements/dev.txt
	$(PIN) --python-version 3.11 --extra train -o requirements/train.txt
	! grep '://' requirements/*.txt

docs: venv
	$(BIN)/python -m probe.config.reference > docs/configuration.md

-include systemd/install.mk
