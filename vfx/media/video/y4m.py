"""Writing YUV4MPEG2: a line of header, and then each frame's planes as they are.

PyAV cannot give FFmpeg's muxer the pixels' shape, and would copy every frame twice on the way.
"""

from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import numpy as np

from vfx.core.frame import Frame
from vfx.media.pipes import OutputPipe
from vfx.media.planes import site_name
from vfx.media.sink import OutputRequest
from vfx.media.video.constant_rate import ConstantRateSink
from vfx.media.video.encoding import Encoding
from vfx.media.video.stream_header import Crop

# The names of 8-bit 4:2:0, by where its chroma lies.
_420_NAMES = {"left": "420mpeg2", "center": "420jpeg", "topleft": "420paldv", "top": "420jpeg"}


class Y4mSink(ConstantRateSink):
    """Writes to a file or to the request's pipe."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        self._stack = ExitStack()
        self._file: BinaryIO | OutputPipe = request.pipe or self._stack.enter_context(
            path.open("wb")
        )

    def _start(self, first: Frame, converted: Frame, encoding: Encoding, crop: Crop) -> None:
        width, height = converted.size
        fields = "b" if self._is_bottom_field_first() else "t"
        parameters = [
            f"W{width} H{height} F{_ratio(self.request.rate)}",
            f"I{fields if converted.interlaced else 'p'}",
            f"A{_ratio(self._pixel_aspect(first))}",
            f"C{_layout_name(converted, encoding.pix_fmt)}",
            f"XCOLORRANGE={'FULL' if converted.color.full_range else 'LIMITED'}",
        ]
        self._file.write(f"YUV4MPEG2 {' '.join(parameters)}\n".encode())

    def _send(self, frame: Frame, encoding: Encoding) -> None:
        self._file.write(b"FRAME\n")
        for plane in frame.planes[:1] if encoding.pix_fmt.startswith("gray") else frame.planes:
            self._file.write(np.ascontiguousarray(plane).data.cast("B"))
        if self.request.pipe:
            self.request.pipe.check()

    def _flush(self) -> None:
        self._stack.close()

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._stack.close()


def _ratio(value: Fraction) -> str:
    return f"{value.numerator}:{value.denominator}"


def _layout_name(frame: Frame, pix_fmt: str) -> str:
    """Return Y4M's name for one of FFmpeg's pixel formats, such as 422p10 for yuv422p10le."""
    if pix_fmt == "yuv420p":
        return _420_NAMES[site_name(frame.color)]
    if pix_fmt == "yuva444p":
        return "444alpha"
    return pix_fmt.replace("gray", "mono").removeprefix("yuv").removesuffix("le").removesuffix("p")
