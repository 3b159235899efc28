"""Pictures of more than eight bits, which Pillow would cut down."""

import struct
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vfx.core import limits
from vfx.core.color import Array, to_signal
from vfx.core.errors import MediaError

_BITS_PER_SAMPLE = 258
# Of TIFF's tags: description, make, model, software, date, artist, copyright, EXIF and GPS.
_DESCRIPTIVE = (270, 271, 272, 305, 306, 315, 33432)
_DIRECTORIES = (34665, 34853)


def register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()


def descriptive(tags: Image.Exif) -> Image.Exif:
    kept = Image.Exif()
    kept.update({tag: tags[tag] for tag in _DESCRIPTIVE if tag in tags})
    kept.update({tag: tags.get_ifd(tag) for tag in _DIRECTORIES if tag in tags})
    return kept


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(65_536)


def signal_of(path: Path, image: Image.Image) -> tuple[int, int]:
    """The transfer and primaries of a picture that names them by number."""
    mark = {"AVIF": b"colrnclx", "HEIF": b"colrnclx", "PNG": b"\0\0\0\x04cICP"}.get(
        image.format or ""
    )
    _, found, rest = head_of(path).partition(mark) if mark else (b"", b"", b"")
    if not found or len(rest) < 4:
        return 2, 2
    primaries, transfer = struct.unpack_from("BB" if image.format == "PNG" else ">HH", rest)
    return transfer, primaries


def _depth(path: Path, image: Image.Image) -> int:
    if image.format == "PNG":
        return head_of(path)[24]
    if image.format == "TIFF":
        return int(np.max(getattr(image, "tag_v2").get(_BITS_PER_SAMPLE, 8)))  # noqa: B009
    if image.format == "AVIF":
        return max(head_of(path).partition(b"pixi")[2][5:6], default=8)
    return int(image.info.get("bit_depth", 8))


def read(path: Path, image: Image.Image) -> tuple[Array, int] | None:
    """RGBA as 16 bits or floats, and the file's own depth; None for a picture that is not deep."""
    depth = _depth(path, image)
    if depth <= 8:
        return None
    import cv2

    if image.format == "HEIF":
        from pillow_heif import open_heif

        pixels = np.asarray(open_heif(path, convert_hdr_to_8bit=False, bgr_mode=True))
        pixels = pixels >> (16 - depth)
    else:
        image.load()  # for its check that the file is whole, and to apply a TIFF's orientation
        decoded = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if decoded is None or decoded.dtype not in (np.uint16, np.float32):
            raise MediaError(f"{path} holds {depth}-bit samples of a kind that vfx cannot read.")
        pixels = decoded
    if depth < 16 and image.format != "TIFF":
        pixels = np.rint(pixels * np.float32(65535 / (2**depth - 1))).astype(np.uint16)
    order = {1: cv2.COLOR_GRAY2RGBA, 3: cv2.COLOR_BGR2RGBA, 4: cv2.COLOR_BGRA2RGBA}
    return cv2.cvtColor(pixels, order[pixels.shape[2] if pixels.ndim == 3 else 1]), depth


def encode(pixels: Array, format: str, depth: int, options: dict[str, Any]) -> bytes:
    """A file from 16-bit pixels of 1, 3 or 4 channels. `options` are Pillow's."""
    import cv2

    height, width, channels = pixels.shape
    if format == "TIFF":
        return _tiff(pixels, options)
    if format == "HEIF":
        from pillow_heif import from_bytes

        mode = {1: "I;16", 3: "RGB;16", 4: "RGBA;16"}[channels]
        buffer = BytesIO()
        from_bytes(mode, (width, height), pixels.tobytes()).save(buffer, bit_depth=depth, **options)
        return buffer.getvalue()
    bgr = np.ascontiguousarray(pixels[..., [2, 1, 0, 3][:channels]]) if channels > 1 else pixels
    if format == "AVIF":
        kinds = {
            "exif": cv2.IMAGE_METADATA_EXIF,
            "xmp": cv2.IMAGE_METADATA_XMP,
            "icc_profile": cv2.IMAGE_METADATA_ICCP,
        }
        blobs = {
            kind: options[name].removeprefix(b"Exif\0\0")
            for name, kind in kinds.items()
            if options.get(name)
        }
        codes = np.rint(bgr * np.float32((2**depth - 1) / 65535)).astype(np.uint16)
        settings = [cv2.IMWRITE_AVIF_DEPTH, depth, cv2.IMWRITE_AVIF_QUALITY, options["quality"]]
        arrays = [np.frombuffer(blob, np.uint8) for blob in blobs.values()]
        return cv2.imencodeWithMetadata(".avif", codes, list(blobs), arrays, settings)[1].tobytes()
    if format == "BMP":  # Pillow writes its alpha in a form that readers ignore
        return cv2.imencode(".bmp", bgr)[1].tobytes()
    return with_png_chunks(cv2.imencode(".png", bgr)[1].tobytes(), options)


def with_png_chunks(png: bytes, options: dict[str, Any]) -> bytes:
    """The start of a PNG, with the metadata that Pillow would write for `options` put in."""
    buffer = BytesIO()
    Image.new("RGB", (1, 1)).save(buffer, "PNG", **options)
    header = 33  # the signature and IHDR
    return (
        png[:header]
        + buffer.getvalue()[header : buffer.getvalue().rindex(b"IDAT") - 4]
        + png[header:]
    )


def _tiff(pixels: Array, options: dict[str, Any]) -> bytes:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    height, width, channels = pixels.shape
    strip = zlib.compress(pixels.astype(pixels.dtype.newbyteorder("<")).tobytes(), 1)
    tags, exif = ImageFileDirectory_v2(prefix=b"II"), Image.Exif()
    exif.load(options.get("exif") or b"")
    tags.update(descriptive(exif))
    tags.update({256: width, 257: height, _BITS_PER_SAMPLE: (8 * pixels.itemsize,) * channels})
    tags.update(
        {259: 8, 262: 2 if channels > 1 else 1, 273: 0, 277: channels, 278: height, 279: len(strip)}
    )
    if channels == 4:
        tags[338] = 2  # straight alpha
    if options.get("icc_profile"):
        tags[34675] = options["icc_profile"]
    if options.get("dpi"):
        tags.update({282: options["dpi"][0], 283: options["dpi"][1], 296: 2})
    buffer = BytesIO()
    tags.save(buffer)
    return buffer.getvalue() + strip


def is_exr(path: Path) -> bool:
    return head_of(path).startswith(b"v/1\x01")


def read_exr(path: Path, as_data: bool) -> tuple[Array, str, int]:
    """Straight, gamma-encoded RGBA floats; a mode; and 16 for halves or 32.

    An alpha that is 0 throughout hides nothing in an EXR, and gives the mode RGB0.
    """
    import av

    from vfx.media.planes import rows_of
    from vfx.media.video.demux import opened

    with opened(path, pictures=True) as container:
        stream = container.streams.video[0]
        limits.check_size(stream.width, stream.height, str(path))
        try:
            frame = next(container.decode(stream))
        except (av.FFmpegError, StopIteration) as error:
            raise MediaError(
                f"{path} is cut off or damaged, or a kind of EXR that vfx cannot read."
            ) from error
        depth = frame.format.components[0].bits
        planes = [rows_of(p, f"f{depth // 8}")[:, : p.width] for p in frame.planes]
    order = [2, 0, 1] if len(planes) > 2 else [0, 0, 0]
    alpha = len(planes) in (2, 4)
    pixels = np.dstack(
        [*(planes[i] for i in order), planes[-1] if alpha else np.ones_like(planes[0])]
    )
    pixels = np.nan_to_num(pixels.astype(np.float32), posinf=65504, neginf=-65504)
    if not as_data:
        pixels[..., :3] = to_signal(
            pixels[..., :3] / np.where(pixels[..., 3:] > 0, pixels[..., 3:], 1)
        )
    if not alpha:
        return pixels, "RGB", depth
    return pixels, "RGBA" if pixels[..., 3].any() else "RGB0", depth


def encode_exr(light: Array, mode: str, depth: int) -> bytes:
    import av

    from vfx.media.planes import rows_of

    alpha = mode != "RGB"
    if mode == "RGB0":
        light[..., 3] = 0
    if alpha:  # EXR's alpha is premultiplied
        light[..., :3] *= np.where(light[..., 3:] > 0, light[..., 3:], 1)
    frame = av.VideoFrame(light.shape[1], len(light), "gbrapf32le" if alpha else "gbrpf32le")
    for plane, channel in zip(frame.planes, (1, 2, 0, 3), strict=False):
        # Rounded here, because FFmpeg would round toward zero.
        values = (
            light[..., channel]
            if depth == 32
            else light[..., channel].clip(-65504, 65504).astype(np.float16)
        )
        rows_of(plane, np.float32)[:, : plane.width] = values
    encoder = av.CodecContext.create("exr", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, frame.format.name
    encoder.options = {"compression": "zip16", "format": "float" if depth == 32 else "half"}
    return b"".join(bytes(packet) for packet in (*encoder.encode(frame), *encoder.encode(None)))
