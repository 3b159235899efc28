#!/bin/sh
# Proves that vfx works away from its checkout. pip builds a wheel from the git URL of the last
# commit, installs it in a new environment, and `vfx demo` runs in an empty folder.
set -eu
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
.venv/bin/python -m venv "$scratch/env"
cd "$scratch"
env/bin/pip wheel -q --no-deps "git+file://$checkout"
env/bin/pip install -q --no-compile -c "$checkout/requirements-dev.lock" vfx-*.whl
env/bin/vfx doctor
env/bin/vfx demo
test -s vfx-demo/showcase.mp4
