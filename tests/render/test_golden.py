"""One stored frame of each effect and each example, which both paths must still draw.

After a change that is meant to alter a look, run `VFX_WRITE_GOLDEN=1 pytest tests/render/test_golden.py`
and look at the pictures that changed.
"""

import os
import shutil

import numpy as np
import pytest
import reference as ref
from kit import DRAWN, ROOT, load, save

import vfx
from vfx.effects import BUILT_IN

GOLDEN = ROOT / "tests" / "golden"
# One that is named after an effect shows little more than that effect's own frame does.
EXAMPLES = [each for each in sorted(ROOT.glob("examples/*.toml")) if each.stem not in BUILT_IN]
# The picture and options for an example that is not shown on scene.png.
SOURCES = {
    "aura": ("logo.png", {"size": "48x", "pad": 48}),
    "green-screen": ("green.png", {"size": "128x"}),
    "lamp": ("lamp.png", {"size": "x96"}),
    "pixel-lake": ("pixels.png", {"size": "128x", "pad": "0,0,24,0"}),
    "power-hit": ("logo.png", {"size": "48x", "pad": 48}),
    "sprite": ("sheet.png", {"cells": "4x1", "pad": 1}),
    "sticker": ("logo.png", {"size": "48x", "pad": 48}),
}
SCENE = "scene.png", {"size": "128x"}


def compare(name, path):
    got, golden = load("out.png", "RGBA"), GOLDEN / f"{name}.png"
    if os.environ.get("VFX_WRITE_GOLDEN") and path == "software":
        save(golden, got, optimize=True)
    wanted = load(golden, "RGBA")
    visible = (ref.premultiplied(pixels.astype(np.float32), 255) for pixels in (got, wanted))
    # Edges are found by a threshold, which magnifies any difference in rounding.
    assert ref.psnr(*visible) > (42 if name == "example-cartoon" and path == "gpu" else 46)


@pytest.mark.parametrize("name", DRAWN)
def test_an_effect_with_its_defaults_looks_as_it_did(name, demo_folder, path):
    source, options = SCENE
    time = 0.04 if name == "impact" else 0.12  # it is over by then
    report = vfx.apply(demo_folder / source, "out.png", name, time=time, duration=2, **options)
    assert report.frames_changed == 1
    compare(f"effect-{name}", path)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.stem)
def test_an_example_looks_as_it_did(example, demo_folder, path):
    if "vfx normalmap" in example.read_text():
        vfx.normalmap(demo_folder / "height.png", "blocks.png", tile=True)
    timeline = vfx.Timeline.load(shutil.copy(example, "."))
    source, options = SOURCES.get(example.stem, SCENE)
    report = vfx.apply(demo_folder / source, "out.png", timeline, time=0.52, duration=2, **options)
    assert report.frames_changed == 1
    compare(f"example-{example.stem}", path)
