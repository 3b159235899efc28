"""Applying a container's crop to decoded frames, and undoing it."""

from dataclasses import replace

import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame
from vfx.media.planes import views
from vfx.media.video.stream_header import Crop


def cropped(frame: Frame, crop: Crop) -> Frame:
    """Return the part of a frame that is shown. It is 4:4:4 if the crop cuts a chroma sample."""
    width, height = frame.size
    across, down = frame.color.subsampling
    cuts_chroma = crop.left % across or crop.top % down
    if frame.interlaced and down > 1:  # each field needs whole chroma rows of its own
        cuts_chroma = cuts_chroma or crop.top % (2 * down) or (height - crop.bottom) % (2 * down)
    if not cuts_chroma:
        return _shown_part(frame, crop)

    rows = np.arange(crop.top, height - crop.bottom)
    columns = np.arange(crop.left, width - crop.right)
    chroma_rows = rows // down
    if frame.interlaced:
        chroma_rows = np.minimum(rows // (2 * down) * 2 + rows % 2, len(frame.planes[1]) - 1)
    planes = list(_shown_part(frame, crop).planes)
    for chroma in (1, 2):
        planes[chroma] = frame.planes[chroma][chroma_rows].take(columns // across, axis=1)
    color = frame.color.with_full_chroma()
    return replace(frame, planes=tuple(planes), color=color)


def uncropped(frame: Frame, crop: Crop, stored_color: ColorSpace) -> Frame:
    """Put a cropped frame back inside the margins of the decoded frame that it came from."""
    decoded = frame.decoded
    planes = [plane.copy() for plane in views(decoded, stored_color)]
    whole = replace(frame, planes=tuple(planes), color=stored_color)
    shown = list(frame.planes)
    if frame.color.subsampling != stored_color.subsampling:
        for chroma in (1, 2):
            shown[chroma] = _subsampled(shown[chroma], crop, stored_color.subsampling)
    for target, plane in zip(_shown_part(whole, crop).planes, shown, strict=True):
        target[...] = plane
    return whole


def _subsampled(plane: Array, crop: Crop, subsampling: tuple[int, int]) -> Array:
    """Average a cropped progressive 4:4:4 plane over the chroma samples of the stored picture."""
    across, down = subsampling
    height, width = plane.shape
    rows = crop.top % down, -(crop.top + height) % down
    columns = crop.left % across, -(crop.left + width) % across
    padded = np.pad(plane, (rows, columns), "edge")
    blocks = padded.reshape(len(padded) // down, down, -1, across)
    return np.asarray(np.rint(blocks.mean(axis=(1, 3))))


def _shown_part(frame: Frame, crop: Crop) -> Frame:
    width, height = frame.size
    return frame.part(range(crop.left, width - crop.right), range(crop.top, height - crop.bottom))
