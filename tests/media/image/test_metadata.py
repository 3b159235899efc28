"""Metadata is carried, or named as lost; it leaks no location, and never costs the pixels."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import ffmpeg, load, raw, save, texture
from PIL import Image, ImageCms
from pillow_heif import register_heif_opener

import vfx

register_heif_opener()
PIXELS = texture(32, 24, blur=3)
WITH_EXIF = ["png", "jpg", "webp", "tiff", "avif", "heic"]
ALL_FORMATS = [*WITH_EXIF, "gif", "bmp", "tga", "exr"]
SECRETS = [b"BODY-4711", b"LENS-0815", b"MAKER-1234", b"SECRET-DATUM", b"48,51.4567N", b"XMP-9001"]
XMP = b"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description %s>
<dc:rights>Ada's own</dc:rights>%s</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""
PRIVATE_XMP = XMP % (
    b"exif:GPSLatitude='48,51.4567N'",
    b"<aux:SerialNumber>XMP-9001</aux:SerialNumber>",
)


def private_exif():
    tags = Image.Exif()
    tags[272] = "Pinhole"
    tags[0x8769] = {0xA431: "BODY-4711", 0xA435: "LENS-0815", 0x927C: b"MAKER-1234", 0x8827: 200}
    tags[0x8825] = {1: "N", 2: (48.0, 51.0, 27.4), 18: "SECRET-DATUM"}
    return tags.tobytes()


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def segment(marker, data):
    return struct.pack(">2BH", 0xFF, marker, len(data) + 2) + data


def splice(name, position, data):
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[:position] + data + whole[position:])
    return name


def append(name, data):
    return splice(name, Path(name).stat().st_size, data)


def png_with(*chunks, pixels=PIXELS, name="in.png"):
    return splice(save(name, pixels), 33, b"".join(chunks))


def jpeg_with(*segments):
    return splice(save("in.jpg", PIXELS), 2, b"".join(segments))


def iptc_segment(*captions):
    records = b"".join(b"\x1c\x02\x78" + struct.pack(">H", len(each)) + each for each in captions)
    resource = b"8BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    return segment(0xED, b"Photoshop 3.0\0" + resource + bytes(len(records) % 2))


def private_picture(suffix):
    if suffix == "png":
        xmp = chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + PRIVATE_XMP)
        return png_with(chunk(b"eXIf", private_exif()[6:]), xmp)
    if suffix == "tiff":
        tags = Image.Exif()
        tags.load(private_exif())
        tags[700] = PRIVATE_XMP
        return save("in.tiff", PIXELS, tiffinfo=tags)
    return save(f"in.{suffix}", PIXELS, exif=private_exif(), xmp=PRIVATE_XMP)


def secrets_in(name):
    data = Path(name).read_bytes()
    return [secret for secret in SECRETS if secret in data]


@pytest.mark.parametrize("source", WITH_EXIF)
@pytest.mark.parametrize("target", WITH_EXIF)
def test_location_and_serial_numbers_are_dropped_unless_asked_for(source, target):
    name = private_picture(source)
    report = vfx.apply(name, f"out.{target}")
    assert secrets_in(f"out.{target}") == []
    assert "GPS position, serial numbers, maker notes" in report.notes[0]
    assert b"Ada's own" in Path(f"out.{target}").read_bytes()
    with Image.open(f"out.{target}") as image:
        tags = image.getexif()
        assert (tags[272], tags.get_ifd(0x8769), 0x8825 in tags) == (
            "Pinhole",
            {0x8827: 200},
            False,
        )

    kept = vfx.apply(name, f"kept.{target}", keep_location=True)
    assert secrets_in(f"kept.{target}") == SECRETS
    assert report.warnings == kept.warnings == kept.notes == ()


@pytest.mark.parametrize("output", ["out.gif", "out.apng", "out.webp", "out.mkv", "%d.jpg"])
def test_no_animation_or_sequence_leaks_a_location(output):
    vfx.apply(private_picture("jpg"), output, duration=2, fps=1)
    assert secrets_in(output.replace("%d", "2")) == []


@pytest.mark.parametrize("target", ["png", "tiff", "avif", "heic"])
def test_a_deep_picture_keeps_its_metadata_but_for_the_location(target):
    cv2.imwrite("in.png", PIXELS.astype(np.uint16) * 257)
    splice("in.png", 33, chunk(b"eXIf", private_exif()[6:]))
    splice("in.png", 33, chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + PRIVATE_XMP))
    assert not any("lacks" in each for each in vfx.apply("in.png", f"out.{target}").warnings)
    data = Path(f"out.{target}").read_bytes()
    assert (secrets_in(f"out.{target}"), b"Pinhole" in data, b"Ada's" in data) == ([], True, True)


def test_png_text_loses_only_what_is_private():
    exif = private_exif()
    raw_profile = b"\nexif\n%8d\n%s\n" % (len(exif), exif.hex().encode())
    png_with(
        chunk(b"tEXt", b"exif:GPSLatitude\x0048/1, 51/1, 27/1"),
        chunk(b"zTXt", b"exif:BodySerialNumber\0\0" + zlib.compress(b"BODY-4711")),
        chunk(b"tEXt", b"Location\0+48.8577+002.2950/"),
        chunk(b"tEXt", b"Comment\0Shot at GPS: 48.8577, 2.2950"),
        chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(raw_profile)),
        chunk(b"tEXt", b"Title\0A serial in 3 parts"),
    )
    assert vfx.apply("in.png", "out.png").warnings == ()
    with Image.open("out.png") as image:
        assert (image.text, image.getexif()[272]) == ({"Title": "A serial in 3 parts"}, "Pinhole")
    assert secrets_in("out.png") == []


@pytest.mark.parametrize("target", ["jpg", "tiff", "png"])
def test_iptc_is_carried_but_for_what_is_private(target):
    jpeg_with(iptc_segment(b"At the lake", b"Serial number: BODY-4711"))
    assert vfx.apply("in.jpg", f"out.{target}").warnings == ()
    vfx.apply(f"out.{target}", "back.jpg", keep_location=True)
    with Image.open("back.jpg") as image:
        assert image.info["photoshop"][1028] == b"\x1c\x02\x78\0\x0bAt the lake"


def test_an_exr_keeps_its_attributes_but_for_the_location():
    ffmpeg(f"-i {save('in.png', texture(32, 40))} plain.exr")
    attributes = b"owner\0string\0\3\0\0\0Ada" + b"latitude\0float\0\4\0\0\0" + bytes(4)
    data = bytearray(Path("plain.exr").read_bytes())
    offsets = np.frombuffer(data, "<u8", 40, data.index(b"lavc\0") + 5)
    offsets += len(attributes)
    Path("in.exr").write_bytes(data[:8] + attributes + data[8:])
    assert vfx.apply("in.exr", "out.exr").warnings == ()
    written = Path("out.exr").read_bytes()
    assert (b"Ada" in written, b"latitude" in written) == (True, False)
    before, after = (np.frombuffer(raw(name), "<f4") for name in ("in.exr", "out.exr"))
    assert after == pytest.approx(before, abs=1e-5)
    assert 'attribute "owner"' in vfx.apply("in.exr", "out.tiff").warnings[-1]


def webp_with_chunk():
    append(save("in.webp", PIXELS), b"ABCD\4\0\0\0data")
    data = Path("in.webp").read_bytes()
    Path("in.webp").write_bytes(b"RIFF" + struct.pack("<I", len(data) - 8) + data[8:])
    return "in.webp"


def with_second_picture(name, format):
    return save(
        name, PIXELS, format=format, save_all=True, append_images=[Image.new("RGB", (8, 8))]
    )


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: png_with(chunk(b"prIv", b"data")), "prIv chunk"),
        (lambda: jpeg_with(segment(0xE7, b"Vendor\0data")), 'APP7 segment "Vendor"'),
        (webp_with_chunk, "ABCD chunk"),
        (lambda: append(save("in.avif", PIXELS), b"\0\0\0\x0cabcddata"), "abcd box"),
        (lambda: append(save("in.heic", PIXELS), b"\0\0\0\x0cmpvddata"), "appended video"),
        (lambda: save("in.tiff", PIXELS, tiffinfo={65001: "data"}), "tag 65001"),
        (lambda: splice(save("in.gif", PIXELS), -1, b"!\xff\x0bVENDORAPP10\1x\0"), "VENDORAPP10"),
        (lambda: with_second_picture("in.tiff", "TIFF"), "further pictures"),
        (lambda: with_second_picture("in.jpg", "MPO"), "further pictures"),
        (lambda: with_second_picture("in.heic", "HEIF"), "further pictures"),
    ],
)
def test_what_the_output_lacks_is_named(make, named):
    name = make()
    (warning,) = vfx.apply(name, name.replace("in", "out")).warnings
    assert named in warning


@pytest.mark.parametrize("output", ["out.bmp", "out.gif", "out.mkv"])
def test_a_format_with_no_place_for_exif_says_so(output):
    options = {"duration": 0.1} if output == "out.mkv" else {}
    report = vfx.apply(private_picture("jpg"), output, **options)
    assert any("lacks the source's" in each and "EXIF data" in each for each in report.warnings)


@pytest.mark.parametrize("target", ALL_FORMATS)
def test_what_programs_write_unasked_gives_no_warning(target):
    tags = Image.Exif()
    tags.update({274: 1, 305: "An editor"})
    save("in.png", PIXELS, exif=tags, dpi=(72, 72))
    splice("in.png", 33, chunk(b"tIME", bytes(7)) + chunk(b"tEXt", b"Software\0An editor"))
    assert vfx.apply("in.png", f"out.{target}").warnings == ()
    assert vfx.apply(f"out.{target}", "back.exr").warnings == ()


@pytest.mark.parametrize("target", [*WITH_EXIF, "bmp"])
def test_a_print_resolution_is_carried(target):
    assert vfx.apply(save("in.png", PIXELS, dpi=(300, 300)), f"out.{target}").warnings == ()
    with Image.open(f"out.{target}") as image:
        dpi = image.info["dpi"][0] if "dpi" in image.info else image.getexif()[282]
    assert float(dpi) == pytest.approx(300, abs=0.01)


def test_a_comment_and_xmp_pass_through_a_gif():
    save("in.jpg", PIXELS, comment="Hello", xmp=XMP % (b"", b""))
    assert vfx.apply("in.jpg", "out.gif").warnings == vfx.apply("out.gif", "out.png").warnings == ()
    assert np.array_equal(load("out.gif", "RGB"), load("out.png", "RGB"))
    with Image.open("out.png") as image:
        assert (image.text["Comment"], image.info["xmp"]) == ("Hello", XMP % (b"", b""))


@pytest.mark.parametrize("suffix", [*WITH_EXIF, "gif", "bmp"])
def test_appended_data_is_named_and_padding_is_not(suffix):
    name = save(f"in.{suffix}", PIXELS)
    expected = load(name, "RGB")
    assert vfx.apply(append(name, bytes(3000)), "padded.png").warnings == ()
    (warning,) = vfx.apply(append(name, b"PK\3\4 an archive"), "out.png").warnings
    assert "appended data" in warning
    assert np.array_equal(load("padded.png", "RGB"), expected)
    assert np.array_equal(load("out.png", "RGB"), expected)


@pytest.mark.parametrize("target", ["jpg", "webp"])
def test_a_motion_photo_loses_its_video_aloud_and_what_points_at_it(target):
    pointers = XMP % (
        b'GCamera:MicroVideoOffset="20" xmlns:C="http://ns.google.com/photos/1.0/container/"',
        b"<C:Directory><rdf:Seq><rdf:li>video/mp4</rdf:li></rdf:Seq></C:Directory>",
    )
    append(save("in.jpg", PIXELS, xmp=pointers), b"\0\0\0\x14ftypisom\0\0\2\0isom")
    (warning,) = vfx.apply("in.jpg", f"out.{target}").warnings
    assert "appended video" in warning
    data = Path(f"out.{target}").read_bytes()
    assert [word in data for word in (b"MicroVideo", b"video/mp4", b"Ada's")] == [
        False,
        False,
        True,
    ]


BAD_EXIF = b"Exif\0\0not a directory"
BAD_POINTER = b"Exif\0\0II*\0\x08\0\0\0\1\0\x69\x87\4\0\1\0\0\0\xff\xff\xff\x7f\0\0\0\0"


def with_bad_exif(suffix):
    name = save(f"in.{suffix}", PIXELS, exif=private_exif())
    expected = load(name)
    Path(name).write_bytes(Path(name).read_bytes().replace(b"MM\0*", b"????"))
    save("expected.png", expected)
    return name


@pytest.mark.parametrize(
    "make",
    [
        lambda: png_with(chunk(b"tEXt", b"Comment\0hello")[:-1] + b"?"),
        lambda: png_with(b"\x7f" + chunk(b"tEXt", b"Comment\0hello")[1:]),
        lambda: png_with(chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(3_000_000)))),
        lambda: png_with(chunk(b"iCCP", b"Profile\0\0not deflate")),
        lambda: png_with(chunk(b"gAMA", b"\1")),
        lambda: png_with(chunk(b"eXIf", BAD_EXIF)),
        lambda: jpeg_with(segment(0xE1, BAD_EXIF)),
        lambda: jpeg_with(segment(0xE1, BAD_POINTER)),
        lambda: jpeg_with(b"\xff\xe1\x01\x00Exif\0\0 shorter than it claims"),
        lambda: jpeg_with(segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0<a><b></a>")),
        lambda: jpeg_with(segment(0xE2, b"ICC_PROFILE\0\1\1 not a profile")),
        lambda: jpeg_with(segment(0xED, b"Photoshop 3.0\08BIM\4\4\0\0\x7f\0\0\0")),
        lambda: with_bad_exif("webp"),
        lambda: with_bad_exif("avif"),
        lambda: with_bad_exif("heic"),
    ],
)
def test_damaged_metadata_costs_a_warning_and_no_pixel(make):
    name = make()
    if name in ("in.png", "in.jpg"):
        save("expected.png", load(save(name.replace("in", "sound"), PIXELS)))
    (warning,) = vfx.apply(name, "out.png").warnings
    assert "damaged or oversized metadata" in warning
    assert np.array_equal(load("out.png"), load("expected.png"))


@given(
    st.sampled_from(["jpg", "png", "webp", "tiff"]), st.integers(0, 10_000), st.binary(min_size=2)
)
def test_any_damage_inside_exif_leaves_the_pixels_and_no_traceback(target, position, noise):
    exif = bytearray(private_exif()[6:])
    position %= len(exif)
    exif[position : position + len(noise)] = noise
    png_with(chunk(b"eXIf", bytes(exif)), pixels=np.full((8, 8, 3), 90, np.uint8))
    vfx.apply("in.png", f"out.{target}", overwrite=True)
    assert np.abs(cv2.imread(f"out.{target}").astype(int) - 90).max() <= 1


def test_metadata_too_large_for_a_jpeg_is_named_and_the_rest_kept():
    tags = Image.Exif()
    tags.update({270: "long " * 20_000, 272: "Pinhole"})
    long_xmp = XMP % (b"", b"<dc:title>" + b"long " * 20_000 + b"</dc:title>")
    save("in.webp", PIXELS, exif=tags, xmp=long_xmp, lossless=True)
    warnings = " ".join(vfx.apply("in.webp", "out.jpg").warnings)
    assert "ImageDescription" in warnings
    assert "XMP data" in warnings
    with Image.open("out.jpg") as image:
        assert dict(image.getexif()) == {272: "Pinhole"}
    assert np.abs(load("out.jpg").astype(int) - PIXELS).mean() < 3


def seen_in_srgb(name):
    """Returns the first pixel as a viewer that honours ICC profiles shows it."""
    if name.endswith("exr"):
        green, blue, red = np.frombuffer(raw(name, "-pix_fmt gbrpf32le"), "<f4").reshape(3, -1)[
            :, 0
        ]
        return 255 * (1.055 * np.array([red, green, blue]) ** (1 / 2.4) - 0.055)
    with Image.open(name) as image:
        shown = image.convert("RGB")
        if icc := image.info.get("icc_profile"):
            Path("profile.icc").write_bytes(icc)
            shown = ImageCms.profileToProfile(shown, "profile.icc", ImageCms.createProfile("sRGB"))
    return np.array(shown.getpixel((0, 0)))


LINEAR = chunk(b"gAMA", struct.pack(">I", 100_000))
# sRGB's chromaticities, with red and green exchanged.
SWAPPED = chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 30000, 60000, 64000, 33000, 15000, 6000))
FLAT = np.full((16, 16, 3), (128, 64, 32), np.uint8)
# What that colour is in sRGB, by the curves' and the primaries' closed forms.
COLOR_CHUNKS = {
    "usual gamma": (chunk(b"gAMA", struct.pack(">I", 45455)), (128, 64, 32)),
    "linear": (LINEAR, (188, 137, 99)),
    "primaries": (SWAPPED, (64, 128, 32)),
    "sRGB wins": (chunk(b"sRGB", b"\0") + LINEAR, (128, 64, 32)),
    "linear cICP wins": (chunk(b"cICP", bytes([1, 8, 0, 1])) + SWAPPED, (188, 137, 99)),
    "P3 cICP": (chunk(b"cICP", bytes([12, 13, 0, 1])), (138, 59, 21)),
}


@pytest.mark.parametrize("case", COLOR_CHUNKS)
def test_colour_chunks_stay_in_a_png_and_are_converted_for_every_other_format(case):
    chunks, expected = COLOR_CHUNKS[case]
    png_with(chunks, pixels=FLAT)
    for suffix in ALL_FORMATS:
        assert vfx.apply("in.png", f"out.{suffix}").warnings == ()
        if suffix != "png":
            assert seen_in_srgb(f"out.{suffix}") == pytest.approx(expected, abs=3), suffix
    assert chunks in Path("out.png").read_bytes()
    assert np.array_equal(load("out.png"), FLAT)


def test_an_hdr_png_stays_hdr():
    pixels = np.full((8, 8, 3), 50_000, np.uint16)
    cv2.imwrite("in.png", pixels)
    pq = chunk(b"cICP", bytes([9, 16, 0, 1]))
    assert vfx.apply(splice("in.png", 33, pq), "out.png").warnings == ()
    assert pq in Path("out.png").read_bytes()
    assert np.array_equal(cv2.imread("out.png", cv2.IMREAD_UNCHANGED), pixels)


def test_an_effect_s_colour_is_drawn_in_the_picture_s_gamma():
    png_with(LINEAR, pixels=np.zeros((8, 8), np.uint8))
    vfx.apply("in.png", "out.png", "flash strength=1 color=#bcbcbc")
    assert np.array_equal(load("out.png"), np.full((8, 8), 128))


def test_the_shadows_of_a_deep_linear_picture_are_converted_at_full_depth():
    cv2.imwrite("in.png", np.full((8, 8, 3), 100, np.uint16))
    vfx.apply(splice("in.png", 33, LINEAR), "out.bmp")
    assert load("out.bmp").max() == round(255 * 12.92 * 100 / 65535)


def test_each_picture_of_a_sequence_keeps_its_own_metadata():
    for number in (1, 2, 3):
        save(f"{number}.jpg", PIXELS, comment=f"Frame {number}")
    vfx.apply("%d.jpg", "out/%d.jpg", from_="1f")
    for number in (2, 3):
        with Image.open(f"out/{number}.jpg") as image:
            assert image.info["comment"] == b"Frame %d" % number


@pytest.mark.parametrize("tag", [270, 700, 0x8769, 34675])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_tag_that_points_past_the_end_costs_no_pixel(tag, dtype):
    pixels = PIXELS[..., 0].astype(dtype)
    tags = {270: "A description", 700: XMP % (b"", b""), 0x8769: {0x8827: 200}, 34675: bytes(200)}
    data = bytearray(Path(save("in.tiff", pixels, tiffinfo={tag: tags[tag]})).read_bytes())
    entry = next(at for at in range(10, 400, 12) if data[at : at + 2] == struct.pack("<H", tag))
    data[entry + 8 : entry + 12] = struct.pack("<I", 1_000_000)
    Path("in.tiff").write_bytes(data)
    (warning,) = vfx.apply("in.tiff", "out.png").warnings
    assert "damaged" in warning
    assert np.array_equal(load("out.png"), pixels)


def test_a_grey_profile_s_curve_goes_with_a_picture_that_gains_colour():
    curve = b"curv" + struct.pack(">4xIH2x", 1, 256)  # linear
    header = struct.pack(">I4x", 160) + b"\2\0\0\0mntrGRAYXYZ " + bytes(12) + b"acsp"
    icc = header.ljust(128, b"\0") + struct.pack(">I4s2I", 1, b"kTRC", 144, 16) + curve
    save("in.png", np.full((16, 16), 128, np.uint8), icc_profile=icc)
    vfx.apply("in.png", "grey.png")
    with Image.open("grey.png") as image:
        assert (image.mode, image.info["icc_profile"]) == ("L", icc)
    for name in ("out.png", "out.bmp"):
        vfx.apply("in.png", name, "flash color=red mask=rect(0.5,0.5,0.5,0.5)")
        assert seen_in_srgb(name) == pytest.approx([188] * 3, abs=1)
