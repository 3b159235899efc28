"""What users write with NumPy and Pillow. `make lint` has mypy check it, and nothing runs it."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import vfx


class Swirl(vfx.Warp):
    center: vfx.Point = vfx.param("0.5,0.5", "The middle of the twist.")
    size: vfx.Length = vfx.param(0.4, "Its radius.")
    turns: vfx.Integer = vfx.param(1, "How often it goes round.")

    def area(self, info: vfx.FrameInfo) -> vfx.Area:
        assert_type(self.center, tuple[float, float])
        assert_type(self.turns, int)
        assert_type(self.mix, float)
        return vfx.Area(*self.center, self.size, self.size)


def use(pixels: NDArray[np.uint8], image: Image.Image, x: np.float32, n: np.int64) -> None:
    effects = [
        Swirl(center=(x, x), size="24px", turns=n, mask=pixels > 0),
        vfx.Shockwave(start=np.arange(3), center=np.array([x, x]), force=x, seed=n, duration=x),
        vfx.Flash(start=[x, n], every=n, count=n, mix=lambda t: x, protect=[image, "hud.png"]),
        vfx.Distort(map=image, mix=vfx.keys((n, x)), sensitivity=x),
        vfx.Outline(matte=pixels, color=(x, x, x)),
    ]
    vfx.apply(pixels, "out.mp4", effects, duration=x, fps=n, crf=n, size=(n, n), upscale=n)
    vfx.normalmap(image, "normals.png", strength=x)
    vfx.batch("in", "out", effects, jobs=n, timeout=x)
    with vfx.Renderer(effects, fps=n, duration=x) as renderer:
        assert_type(renderer.render(pixels, x), NDArray[np.uint8])
        assert_type(renderer.render(image, n), Image.Image)
