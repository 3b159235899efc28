"""Writing an array as a picture."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.media.output import Output
from vfx.media.sink import Request
from vfx.media.source import Extras, Source


def write_picture(path: Path, pixels: Array, overwrite: bool, indexed: bool = False) -> None:
    """`pixels` is H×W×3 or ×4 sRGB. `indexed` stores them with a palette, if they fit one."""
    output, frame = Output.at(path, overwrite), Frame.of(pixels)
    output.check([])
    extras = Extras(
        depth=frame.color.depth, palette=np.zeros((0, 4), np.uint8) if indexed else None
    )
    request = Request(
        output.format, Source(None, frame, extras), Diagnostics(), Fraction(1), Fraction(1)
    )
    with output.open(request, moving=False) as sink:
        sink.write(frame)
