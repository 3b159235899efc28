"""Sprites and sheets made for tests, and a reader of atlases that shares no code with vfx's."""

import json
from pathlib import Path

import numpy as np
from kit import save
from PIL import Image


def sprite(width=12, height=10, seed=0, rim=2):
    """A block of a few colours, in a transparent rim."""
    pixels = np.zeros((height, width, 4), np.uint8)
    inside = pixels[rim : height - rim, rim : width - rim]
    inside[:] = np.random.default_rng(seed).choice([60, 160], inside.shape)
    inside[..., 3] = 255
    return pixels


def grid(sprites, columns, spacing=0, margin=0):
    height, width = sprites[0].shape[:2]
    rows = -(-len(sprites) // columns)
    across, down = width + spacing, height + spacing
    sheet = np.zeros((rows * down - spacing, columns * across - spacing, 4), np.uint8)
    for number, each in enumerate(sprites):
        top, left = number // columns * down, number % columns * across
        sheet[top : top + height, left : left + width] = each
    return np.pad(sheet, ((margin, margin), (margin, margin), (0, 0)))


def export(sprites, as_array=False, meta=(), **extras):
    """Write in.png and in.json, with each sprite trimmed, every other turned, and no gaps.

    Each of `extras` is a key of the frames, with a value for each.
    """
    sheet, frames, left = Image.new("RGBA", (80, 24)), {}, 0
    for number, (name, pixels) in enumerate(sprites.items()):
        whole = Image.fromarray(pixels)
        x, y, _, _ = box = whole.getbbox()
        part = whole.crop(box)
        stored = part.rotate(-90, expand=True) if number % 2 else part
        sheet.paste(stored, (left, 0))
        frames[name] = {
            "frame": {"x": left, "y": 0, "w": part.width, "h": part.height},
            "rotated": bool(number % 2),
            "trimmed": True,
            "spriteSourceSize": {"x": x, "y": y, "w": part.width, "h": part.height},
            "sourceSize": {"w": whole.width, "h": whole.height},
            **{key: values[number] for key, values in extras.items()},
        }
        left += stored.width
    if as_array:
        frames = [{"filename": name, **entry} for name, entry in frames.items()]
    document = {"frames": frames, "meta": {"size": {"w": 80, "h": 24}, **dict(meta)}}
    save("in.png", np.array(sheet))
    return write_json(document)


def write_json(document, name="in.json"):
    Path(name).write_text(json.dumps(document))
    return document


def read_json(name="out.json"):
    return json.loads(Path(name).read_text())


def unpacked(picture="out.png", atlas="out.json"):
    """Each whole sprite by its name, as Phaser draws it."""
    frames, sprites = read_json(atlas)["frames"], {}
    if isinstance(frames, list):
        frames = {entry["filename"]: entry for entry in frames}
    with Image.open(picture) as opened:
        sheet = opened.convert("RGBA")
    for name, entry in frames.items():
        x, y, width, height = (entry["frame"][part] for part in "xywh")
        if entry["rotated"]:
            part = sheet.crop((x, y, x + height, y + width)).rotate(90, expand=True)
        else:
            part = sheet.crop((x, y, x + width, y + height))
        whole = Image.new("RGBA", (entry["sourceSize"]["w"], entry["sourceSize"]["h"]))
        whole.paste(part, (entry["spriteSourceSize"]["x"], entry["spriteSourceSize"]["y"]))
        sprites[name] = np.array(whole)
    return sprites


def same(first, second):
    """Whether two pictures look the same. A transparent pixel's colour does not count."""
    return np.array_equal(first * (first[..., 3:] > 0), second * (second[..., 3:] > 0))
