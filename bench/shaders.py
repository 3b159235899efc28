"""How many of a folder's shaders load and render: shaders.py FOLDER [--sheet PREFIX]

Each is drawn with its own defaults on a few frames of a test picture. As a user would, the script
gives a picture to each texture that vfx asks for. Godot shaders that are not canvas_item, includes
and vertex shaders are not counted. Every other refusal is a failure, listed with its reason.
"""

import argparse
import re
from pathlib import Path

import cv2
import numpy as np

import vfx
from vfx.demo import draw_inputs
from vfx.effects.shader_names import SUFFIXES

WORK = Path(__file__).resolve().parent / "work" / "demo"
TIMES = (1.4, 1.45, 1.5)
CELL, COLUMNS, ROWS = (240, 135), 8, 8


def counted(path):
    if path.suffix not in SUFFIXES or path.suffix == ".tres" or not path.is_file():
        return False
    kind = re.search(rb"shader_type\s+(\w+)", path.read_bytes())
    return kind[1] == b"canvas_item" if kind else path.stem.lower() != "common"


def rendered(path, pixels, texture):
    given = {}
    while True:
        try:
            effect = vfx.Shader(path, start=TIMES[0] - 1 if path.suffix != ".fs" else 0, **given)
            with vfx.Renderer(effect, fps=4 if effect.stateful else 20, duration=4) as renderer:
                return [renderer.render(pixels, time) for time in TIMES][-1]
        except vfx.VfxError as error:
            asked = re.search(r"as in (\w+)=FILE", str(error))
            if not asked or asked[1] in given:
                raise
            given[asked[1]] = texture if re.search("(?i)image|pal", asked[1]) else "noise"


def cell(pixels, name):
    rows, columns = np.ogrid[: len(pixels), : pixels.shape[1]]
    checks = np.where((rows // 16 + columns // 16) % 2, 150, 110)[..., None]
    alpha = pixels[..., 3:] / 255 if pixels.shape[2] == 4 else 1
    flat = np.uint8(pixels[..., 2::-1] * alpha + checks * (1 - alpha))
    image = np.pad(cv2.resize(flat, CELL, interpolation=cv2.INTER_AREA), ((0, 16), (0, 2), (0, 0)))
    cv2.putText(image, name[:34], (2, CELL[1] + 12), 0, 0.4, (255, 255, 255), 1, cv2.LINE_AA)
    return image


def write_sheets(cells, prefix):
    for page, first in enumerate(range(0, len(cells), COLUMNS * ROWS), 1):
        some = cells[first : first + COLUMNS * ROWS]
        some += [np.zeros_like(some[0])] * (-len(some) % COLUMNS)
        rows = [np.hstack(some[at : at + COLUMNS]) for at in range(0, len(some), COLUMNS)]
        cv2.imwrite(f"{prefix}-{page}.jpg", np.vstack(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", help="write contact sheets, as PREFIX-1.jpg and so on")
    parser.add_argument("--picture", type=Path, help="to draw on; else the demo's scene")
    parser.add_argument("--width", type=int, default=480, help="to draw at")
    arguments = parser.parse_args()
    if not WORK.exists():
        WORK.mkdir(parents=True)
        draw_inputs(WORK, overwrite=False)
    pixels = cv2.imread(str(arguments.picture or WORK / "scene.png"), cv2.IMREAD_UNCHANGED)
    pixels = cv2.resize(
        pixels, (arguments.width, arguments.width * 9 // 16), interpolation=cv2.INTER_AREA
    )
    pixels[..., :3] = pixels[..., 2::-1].copy()
    paths, cells = sorted(filter(counted, arguments.folder.rglob("*"))), []
    for path in paths:
        try:
            cells.append(cell(rendered(path, pixels, WORK / "photo.png"), path.stem))
        except vfx.VfxError as error:
            print(f"{path.relative_to(arguments.folder)}: {str(error).splitlines()[0]}", flush=True)
    if arguments.sheet:
        write_sheets(cells, arguments.sheet)
    print(f"{len(cells)} of {len(paths)} load and render ({len(cells) / max(len(paths), 1):.1%})")


if __name__ == "__main__":
    main()
