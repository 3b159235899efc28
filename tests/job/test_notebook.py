import re
from base64 import b64decode
from pathlib import Path

import numpy as np
from kit import load, stream, texture

import vfx


def embedded(report):
    """Saves what a report shows as `shown`, and returns its type."""
    mime_type, data = re.search(r'src="data:(.*?);base64,(.*?)"', report._repr_html_()).groups()
    Path("shown").write_bytes(b64decode(data))
    return mime_type


def test_a_report_shows_the_output_itself_where_a_browser_can():
    for name, mime_type in (("out.gif", "image/gif"), ("out.mp4", "video/mp4")):
        assert embedded(vfx.apply(texture(), name, duration="2f")) == mime_type
        assert Path("shown").read_bytes() == Path(name).read_bytes()


def test_a_report_shows_a_copy_of_any_other_format():
    assert embedded(vfx.apply(texture(), "out.tif")) == "image/png"
    assert np.array_equal(load("shown"), texture())
    assert embedded(vfx.apply(texture(), "out.y4m", duration="2f")) == "video/mp4"
    assert (stream("shown")["codec_name"], stream("shown")["nb_frames"]) == ("h264", "2")


def test_a_report_whose_output_is_gone_still_shows_its_text():
    report = vfx.apply(texture(), "R&D.png", "flash start=9", time=0)
    Path("R&D.png").unlink()
    html = report._repr_html_()
    assert "src=" not in html
    assert "R&amp;D.png: 0 of 1 frame changed" in html
    assert "Warning: effect 1 (flash) changed no frame" in html
