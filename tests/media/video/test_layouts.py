"""Every source layout, against every output format and every quality."""

from pathlib import Path

import av
import numpy as np
import pillow_heif
import pytest
from kit import ffmpeg, files
from PIL import Image

import vfx
from vfx.media.formats import FORMATS

SIZE = 32
QUALITIES = ("draft", "small", "good", "edit", "lossless")
DELIVERY_QUALITIES = ("draft", "small", "good")
SUFFIXES = list({format: suffix for suffix, format in reversed(FORMATS.items())}.values())
# The four quarters of the picture. The last is transparent where the layout has alpha.
COLORS = np.array([(255, 0, 0), (0, 255, 0), (102, 153, 204), (255, 255, 255)])
GREYS = np.array([(30,) * 3, (100,) * 3, (180,) * 3, (255,) * 3])
SOURCES = [
    *("rgb24.nut", "rgba64le.nut", "gray.nut", "pal8.png", "ya16be.png", "rgba.png"),
    *("yuv420p.nut", "yuv422p10le.nut", "yuv444p16le.nut", "yuva420p.nut", "yuva444p10le.nut"),
    "gbrapf32le.exr",
]


def make_source(name):
    """Write a source, and return the RGBA that each of its quarters must show."""
    layout = av.VideoFormat(Path(name).stem)
    is_grey = layout.name.startswith(("gray", "ya"))
    has_alpha = any(component.is_alpha for component in layout.components)
    alphas = [255, 255, 255, 0 if has_alpha and not layout.has_palette else 255]
    quarters = np.column_stack([GREYS if is_grey else COLORS, alphas]).astype(np.uint8)
    pixels = quarters.reshape(2, 2, 4).repeat(SIZE // 2, 0).repeat(SIZE // 2, 1)
    if layout.has_palette:
        Image.fromarray(pixels[..., :3]).quantize(4).save(name)
    elif name.endswith(".exr"):
        light = np.dstack([to_light(pixels[..., :3] / 255), pixels[..., 3] / 255])
        planes = light.transpose(2, 0, 1)[[1, 2, 0, 3]].astype("<f4").tobytes()
        ffmpeg(f"-f rawvideo -pix_fmt {layout.name} -s {SIZE}x{SIZE} -i - {name}", planes)
    else:
        codec = "-c:v rawvideo" if name.endswith(".nut") else ""
        reader = f"-f rawvideo -pix_fmt rgba -s {SIZE}x{SIZE} -i -"
        ffmpeg(f"{reader} -pix_fmt {layout.name} {codec} {name}", pixels.tobytes())
    return quarters


def to_light(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def read_first_frame(name):
    """Return a file's first frame as 8-bit RGBA, and a video's codec and pixel format."""
    suffix = Path(name).suffix
    if suffix in (".heic", ".heif"):
        return np.array(pillow_heif.open_heif(name).to_pillow().convert("RGBA")), None
    if suffix in (".webp", ".avif", ".gif"):
        with Image.open(name) as image:
            return np.array(image.convert("RGBA")), None
    with av.open(name, format="mpegts" if suffix == ".ts" else None) as container:
        stream = container.streams.video[0]
        decoder = stream.codec_context
        codec = decoder.codec.canonical_name
        if codec == "vp9":  # FFmpeg's own decoder ignores the alpha
            decoder = av.CodecContext.create("libvpx-vp9", "r")
        frame = next(f for packet in container.demux(stream) for f in decoder.decode(packet))
    if suffix == ".exr":
        frame.color_trc = 2  # or the scaler would apply a curve of its own
        light = frame.to_ndarray(format="rgba64le") / 65535
        codes = np.searchsorted(to_light((np.arange(255) + 0.5) / 255), light[..., :3])
        return np.dstack([codes, light[..., 3] * 255]), None
    return frame.to_ndarray(format="rgba"), (codec, frame.format.name)


def must_be_refused(name, suffix, quality):
    format = FORMATS[suffix]
    if quality == "edit":
        return suffix != ".mov"
    if quality != "lossless":
        return False
    if not format.exact:
        return True
    if name.endswith(".exr") != (suffix == ".exr"):
        return True  # only EXR holds linear floats, and it holds nothing else
    if suffix == ".y4m":  # which has no RGB, and alpha only at 8 bits
        return not name.startswith(("yuv", "gray")) or name == "yuva444p10le.nut"
    if format.muxer:
        return False
    depth = max(component.bits for component in av.VideoFormat(Path(name).stem).components)
    return name.startswith(("yuv", "gray.nut")) or depth > format.depth


@pytest.mark.parametrize("name", SOURCES)
def test_each_layout_gives_the_right_picture_or_a_justified_refusal(name):
    quarters = make_source(name)
    is_transparent = quarters[3, 3] == 0
    faults = []
    for suffix in SUFFIXES:
        format = FORMATS[suffix]
        timing = {"duration": "1f"} if format.muxer and not name.endswith(".nut") else {}
        for quality in ("good", "lossless") if format.raw else QUALITIES:
            output = f"{quality}{suffix}"
            try:
                report = vfx.apply(name, output, quality=quality, **timing)
            except vfx.UsageError as error:
                is_clear = f"--quality {quality}" in str(error) and output not in files()
                if not (is_clear and must_be_refused(name, suffix, quality)):
                    faults.append(f"{output} was refused: {error}")
                continue
            if must_be_refused(name, suffix, quality):
                faults.append(f"{output} was not refused")
            if "players will guess wrong" in " ".join(report.warnings) and quality == "lossless":
                continue  # AVI holds the exact samples, but not their range

            pixels, coding = read_first_frame(output)
            found = pixels[SIZE // 4 :: SIZE // 2, SIZE // 4 :: SIZE // 2].reshape(4, 4).astype(int)
            expected = quarters.astype(int)
            if is_transparent and format.alpha:
                found[3, :3] = expected[3, :3]  # a transparent pixel may have any colour
            elif is_transparent:
                expected[3] = (0, 0, 0, 255)
                if "transparency" not in " ".join(report.warnings):
                    faults.append(f"{output} lost its alpha in silence")
            if pixels.shape[:2] != (SIZE, SIZE) or np.abs(found - expected).max() > 10:
                faults.append(f"{output} shows {found.tolist()}")
            is_delivery = format.muxer and not format.raw and quality in DELIVERY_QUALITIES
            if is_delivery and not plays_everywhere(*coding, is_transparent):
                faults.append(f"{output} is {coding}")
    assert not faults, "\n".join(faults)


def plays_everywhere(codec, pix_fmt, is_transparent):
    if codec in ("prores", "ffv1"):  # nothing else holds alpha in MOV or AVI
        return is_transparent
    depths = ("", "10le") if codec in ("hevc", "av1") else ("",)
    return pix_fmt in [f"yuv{kind}420p{depth}" for kind in ("", "j", "a") for depth in depths]
