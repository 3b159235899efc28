"""Pictures, animations and sequences in their less usual forms give the right pixels."""

import os
import struct
import zlib
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pytest
from kit import clip, ffmpeg, files, load, raw, save, texture
from PIL import GifImagePlugin, Image, ImageSequence
from PIL.TiffImagePlugin import ImageFileDirectory_v2

import vfx

RED, BLUE, CLEAR = (255, 0, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)


def flat(color, size=8, dtype=np.uint8):
    return np.full((size, size, len(color)), color, dtype)


def frames_of(name):
    with Image.open(name) as image:
        return np.array([np.array(each.convert("RGBA")) for each in ImageSequence.Iterator(image)])


def write_tiff(name, samples, extra_sample):
    height, width, channels = samples.shape
    tags = ImageFileDirectory_v2(prefix=b"II")
    tags.update({256: width, 257: height, 258: (8 * samples.itemsize,) * channels, 259: 1})
    tags.update({262: 2 if channels > 2 else 1, 273: 0, 277: channels, 278: height})
    tags.update({279: samples.nbytes, 338: extra_sample})
    if samples.dtype.kind == "f":
        tags[339] = (3,) * channels
    buffer = BytesIO()
    tags.save(buffer)
    Path(name).write_bytes(buffer.getvalue() + samples.tobytes())


@pytest.mark.parametrize(
    ("dtype", "peak", "channels"),
    [("u1", 255, 4), ("u2", 65535, 4), ("f4", 1, 4), ("u1", 255, 2), ("u2", 65535, 2)],
)
@pytest.mark.parametrize("associated", [True, False])
def test_a_tiff_s_alpha_comes_out_straight(dtype, peak, channels, associated):
    alpha = 0.4
    color = np.array([1, 0.5, 0] if channels == 4 else [0.5])
    stored = np.append(color * alpha if associated else color, alpha) * peak
    write_tiff("in.tif", flat(stored, dtype=dtype), 1 if associated else 2)
    vfx.apply("in.tif", "out.png")
    expected = 255 * np.append(np.resize(color, 3), alpha)
    assert load("out.png", "RGBA")[0, 0] == pytest.approx(expected, abs=1.01)


def test_a_deep_ppm_keeps_its_depth():
    Path("in.ppm").write_bytes(b"P6\n2 2\n1023\n" + flat((1023, 1, 0), 2, ">u2").tobytes())
    vfx.apply("in.ppm", "out.png")
    assert tuple(cv2.imread("out.png", cv2.IMREAD_UNCHANGED)[0, 0]) == (0, 64, 65535)


def write_gif(*frames):
    """Each frame is a palette index, a size, an offset and Pillow's options."""
    data = b"GIF89a" + struct.pack("<2H3B", 8, 8, 0x81, 0, 0) + bytes([255, 0, 0, 0, 0, 255] * 2)
    for index, size, offset, options in frames:
        image = Image.new("L", (size, size), index)
        data += b"".join(GifImagePlugin.getdata(image, offset, duration=500, **options))
    Path("in.gif").write_bytes(data + b";")


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def write_apng(*frames):
    """Each frame is its big-endian RGBA pixels, an offset and whether it blends."""
    depth = 8 * frames[0][0].itemsize
    data = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">2I2B3x", 8, 8, depth, 6))
    data += chunk(b"acTL", struct.pack(">2I", len(frames), 0))
    for number, (pixels, offset, blends) in enumerate(frames):
        sequence = max(2 * number - 1, 0)
        control = struct.pack(">5I2H2B", sequence, *pixels.shape[:2], *offset, 1, 2, 0, blends)
        rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
        data += chunk(b"fcTL", control)
        data += (
            chunk(b"fdAT", struct.pack(">I", 2 * number) + rows) if number else chunk(b"IDAT", rows)
        )
    Path("in.apng").write_bytes(data + chunk(b"IEND", b""))


@pytest.mark.parametrize("suffix", ["gif", "apng"])
@pytest.mark.parametrize("offset", [4, 20])
def test_a_frame_is_clipped_to_the_canvas(suffix, offset):
    write_gif((0, 8, (0, 0), {}), (1, 8, (offset, offset), {}))
    write_apng((flat(RED), (0, 0), False), (flat(BLUE), (offset, offset), False))
    vfx.apply(f"in.{suffix}", "out.apng")
    expected = np.array([flat(RED), flat(RED)])
    expected[1, offset:, offset:] = BLUE
    assert np.array_equal(frames_of("out.apng"), expected)


def test_a_still_gif_is_clipped_to_its_canvas():
    write_gif((1, 12, (0, 0), {}))
    vfx.apply("in.gif", "out.png")
    assert np.array_equal(load("out.png", "RGBA"), flat(BLUE))


@pytest.mark.parametrize(("disposal", "left_behind"), [(1, BLUE), (2, CLEAR), (3, RED)])
def test_a_gif_that_starts_opaque_disposes_of_frames_as_browsers_do(disposal, left_behind):
    write_gif((0, 8, (0, 0), {}), (1, 4, (0, 0), {"disposal": disposal}), (1, 1, (7, 7), {}))
    vfx.apply("in.gif", "%d.png")
    assert tuple(load("3.png", "RGBA")[0, 0]) == left_behind
    assert tuple(load("3.png", "RGBA")[5, 5]) == RED


def test_a_deep_apng_is_blended_and_kept_at_16_bits():
    back = flat((1000, 0, 0, 65535), dtype=">u2")
    front = flat((0, 0, 3001, 13107), dtype=">u2")
    write_apng((back, (0, 0), False), (front, (0, 0), True))
    vfx.apply("in.apng", "out.apng")
    frames = np.frombuffer(raw("out.apng", "-pix_fmt rgb48be"), ">u2").reshape(2, 64, 3)
    assert frames[:, 0].tolist() == [[1000, 0, 0], [800, 0, 600]]


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp", "tga"])
def test_alpha_in_a_later_picture_of_a_sequence_is_kept(suffix):
    save(f"1.{suffix}", flat(RED[:3]), lossless=True)
    save(f"2.{suffix}", flat((255, 0, 0, 64)), lossless=True)
    save(f"3.{suffix}", flat(BLUE[:3]), lossless=True)
    vfx.apply(f"%d.{suffix}", "out.apng")
    assert frames_of("out.apng")[:, 0, 0].tolist() == [[*RED], [255, 0, 0, 64], [*BLUE]]


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_depth_and_colour_in_a_later_picture_of_a_sequence_are_kept(suffix):
    cv2.imwrite(f"1.{suffix}", flat((10,)))
    cv2.imwrite(f"2.{suffix}", flat((1, 2, 3), dtype=np.uint16))
    assert vfx.apply(f"%d.{suffix}", "out/%d.png").warnings == ()
    assert cv2.imread("out/1.png", cv2.IMREAD_UNCHANGED)[0, 0] == 2570
    assert tuple(cv2.imread("out/2.png", cv2.IMREAD_UNCHANGED)[0, 0]) == (1, 2, 3)


def test_a_sequence_is_brought_to_its_first_picture_s_colour_space():
    save("1.png", flat((188, 188, 188)))
    data = Path(save("2.png", flat((128, 128, 128)))).read_bytes()
    Path("2.png").write_bytes(data[:33] + chunk(b"gAMA", struct.pack(">I", 100_000)) + data[33:])
    vfx.apply("%d.png", "out/%d.png")
    assert np.array_equal(load("out/2.png"), load("out/1.png"))


def test_an_exr_sequence_that_starts_empty_keeps_its_alpha():
    for number, alpha in enumerate((0, 255)):
        save(f"{number}.png", flat((0, 0, 0, alpha)))
    ffmpeg("-i %d.png %d.exr")
    vfx.apply("%d.exr", "out.apng")
    assert frames_of("out.apng")[:, 0, 0, 3].tolist() == [0, 255]


def test_a_cmyk_sequence_stays_cmyk():
    for number in (1, 2):
        Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(f"{number}.tif")
    vfx.apply("%d.tif", "out/%d.tif")
    assert tuple(load("out/2.tif")[0, 0]) == (255, 0, 0, 0)


@pytest.mark.parametrize(
    ("name", "options", "end_mark"),
    [
        ("in.png", {}, 12),
        ("in.jpg", {}, 2),
        ("in.jpg", {}, 1),
        ("in.jpg", {"progressive": True}, 2),
        ("in.jpg", {"restart_marker_rows": 1}, 2),
        ("in.gif", {}, 1),
        ("in.gif", {}, 2),
    ],
)
@pytest.mark.parametrize("padding", [0, 3000])
def test_a_whole_picture_needs_no_end_mark(name, options, end_mark, padding):
    expected = load(save(name, texture(), **options), "RGB")
    Path(name).write_bytes(Path(name).read_bytes()[:-end_mark] + bytes(padding))
    vfx.apply(name, "out.png")
    assert np.array_equal(load("out.png", "RGB"), expected)


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        ({"progressive": True}, b"\xff\xda"),
        ({"restart_marker_rows": 1}, b"\xff\xd1"),
        ({}, b"\xff\0"),
    ],
)
@pytest.mark.parametrize("padding", [0, 9000])
def test_a_jpeg_that_is_cut_at_a_tidy_place_is_still_refused(options, mark, padding):
    data = Path(save("in.jpg", texture(), **options)).read_bytes()
    Path("in.jpg").write_bytes(data[: data.rindex(mark)] + bytes(padding))
    with pytest.raises(vfx.MediaError, match="cut off"):
        vfx.apply("in.jpg", "out.png")


def write_animation(name, count=4):
    first, *rest = (Image.fromarray(texture(16, 12, seed=seed)) for seed in range(count))
    first.save(name, save_all=True, append_images=rest, duration=100)
    return Path(name)


@pytest.mark.parametrize("suffix", ["gif", "apng", "webp", "avif"])
def test_padding_after_an_animation_is_ignored(suffix):
    path = write_animation(f"in.{suffix}")
    expected = frames_of(path)
    path.write_bytes(path.read_bytes() + bytes(3000))
    assert vfx.apply(path, "out.apng").warnings == ()
    assert np.array_equal(frames_of("out.apng"), expected)


def test_a_gif_with_no_end_mark_is_read_with_a_warning():
    path = write_animation("in.gif")
    path.write_bytes(path.read_bytes()[:-1])
    report = vfx.apply(path, "out.apng")
    assert (report.frames_read, "no end mark" in report.warnings[0]) == (4, True)


@pytest.mark.parametrize(("suffix", "mark", "before"), [("apng", b"fcTL", 4), ("webp", b"ANMF", 0)])
def test_an_animation_that_is_cut_between_frames_is_refused(suffix, mark, before):
    path = write_animation(f"in.{suffix}")
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(mark) - before])
    with pytest.raises(vfx.MediaError, match="cut off"):
        vfx.apply(path, "out.apng")
    assert vfx.apply(path, "out.apng", salvage=True).frames_read == 3


@pytest.mark.parametrize("source", ["in.gif", "in.apng", "in.webp", "in/%d.png"])
@pytest.mark.parametrize(
    ("change", "says"),
    [
        (Path.unlink, "was removed"),
        (lambda path: os.truncate(path, 60), "changed"),
        (lambda path: write_animation(path, 61), "changed"),
    ],
)
def test_an_input_that_changes_during_the_run_is_an_error(source, change, says):
    def change_once(progress):
        if progress.frames == 0:
            change(Path(source.replace("%d", "3")))

    if "%" in source:
        vfx.apply(write_animation("first.gif"), source)
    else:
        write_animation(source)
    with pytest.raises(vfx.MediaError, match=f"{says} while vfx was reading it"):
        vfx.apply(source, "out.apng", on_progress=change_once)
    assert "out.apng" not in files()


@pytest.mark.parametrize("suffix", ["gif", "apng", "webp"])
def test_an_animation_cropped_from_a_video_gives_no_warning(suffix):
    report = vfx.apply(clip("in.mp4", seconds=0.3), f"out.{suffix}", size="27x48", fit="cover")
    assert report.warnings == ()
    assert frames_of(f"out.{suffix}").shape == (3, 48, 27, 4)


@pytest.mark.parametrize("orientation", [3, 6])
def test_a_deep_tiff_is_turned_once(orientation):
    pixels = np.arange(24, dtype=np.uint16).reshape(4, 6) * 999
    save("in.tif", pixels, tiffinfo={274: orientation})
    vfx.apply("in.tif", "out.png")
    assert np.array_equal(load("out.png"), np.rot90(pixels, {3: 2, 6: -1}[orientation]))
