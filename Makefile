PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint wheel-test bench gallery lock system tools

demo: $(READY)
	$(BIN)/vfx demo --overwrite
	$(BIN)/vfx apply vfx-demo/clip.mp4 vfx-demo/hit.mp4 --overwrite -e "shockwave start=1.2 center=0.3,0.6"

test: $(READY) tools
	$(BIN)/python -m compileall -q vfx
	$(BIN)/pytest -q -n auto --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy tests/typed_usage.py
	$(BIN)/lint-imports

wheel-test: $(READY)
	sh .ci/installed.sh

bench: $(READY) .venv-bench/.ready tools
	@test -n "$(FOOTAGE)" || { echo "Name some real footage: make bench FOOTAGE=clip.mp4"; exit 2; }
	@sh .ci/packages.sh imagemagick gstreamer1.0-tools gstreamer1.0-gl gstreamer1.0-libav \
		gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-ugly \
		pulseaudio pulseaudio-utils libasound2-plugins
	$(BIN)/python -m compileall -q vfx
	$(BIN)/python bench/run.py "$(FOOTAGE)" $(ARGS)

gallery: $(READY)
	$(BIN)/python docs/build.py
	$(BIN)/python bench/chart.py

lock: $(READY)
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements-dev.lock

system:
	@sh .ci/packages.sh libegl1 libegl-mesa0 libgl1-mesa-dri libgl1 libglib2.0-0 g++ libx11-dev \
		libportaudio2

# Independent readers, and a screen, for the tests and the benchmark. vfx itself needs none of them.
tools:
	@sh .ci/packages.sh ffmpeg apitrace glslang-tools xvfb xauth xdotool libsm6 libice6

$(READY): pyproject.toml requirements-dev.lock | system
	@$(PYTHON) -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
		2>/dev/null || sh .ci/packages.sh python3-venv python3-dev
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.lock
	$(BIN)/pip install -q --no-deps -e .
	touch $@

.venv-bench/.ready: bench/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q -r bench/requirements.txt
	touch $@
