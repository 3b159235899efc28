import numpy as np
import pytest
import reference as ref
from kit import render, save, taking_path, texture

from vfx.render.software import map_lookup


@pytest.mark.parametrize(
    "options",
    [
        "map=rain",
        "map=rain flip_y=true tile=1.3,0.8 scroll=-0.3,0.2 mix=0.7 center=0.3,0.2",
        "map=noise.png strength=0.03 center=0.5+0.1*t,0.5",  # it does not repeat
    ],
)
def test_a_sharp_moving_map_is_read_as_the_shader_reads_it(options, monkeypatch):
    save("noise.png", texture(90, 50, blur=0))
    picture, calls, results = texture(640, 360), [], []
    looked_up_maps = map_lookup.looked_up_maps
    monkeypatch.setattr(
        map_lookup, "looked_up_maps", lambda *given: calls.append(1) or looked_up_maps(*given)
    )
    for path in ("gpu", "software"):
        with taking_path(path):
            results.append(render(f"distort {options}", picture, 0.9))
    assert len(calls) == 1 and ref.psnr(*results) > 52
    assert np.abs(results[0].astype(int) - results[1]).max() <= 3
