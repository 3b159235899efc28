"""Writing an array as a picture."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.media.output import Output
from vfx.media.sink import OutputRequest
from vfx.media.source import Extras, Source


def write_picture(path: Path, pixels: Array, overwrite: bool, indexed: bool = False) -> None:
    """Write H×W×3 or H×W×4 sRGB pixels. `indexed` stores them with a palette, if they fit one."""
    output = Output.at(path, overwrite)
    output.check([])
    frame = Frame.of(pixels)
    empty_palette = np.zeros((0, 4), np.uint8)
    extras = Extras(depth=frame.color.depth, palette=empty_palette if indexed else None)
    source = Source(None, frame, extras)
    request = OutputRequest(
        output.format, source, Diagnostics(), rate=Fraction(1), tick=Fraction(1)
    )
    with output.open(request, moving=False) as sink:
        sink.write(frame)
