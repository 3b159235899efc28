"""Writes docs/effects/ and its pictures from examples/ and the declarations: make gallery

With --pages it draws no picture, and with the names of pictures only those.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

import vfx
from vfx.demo import draw_inputs
from vfx.effects import BUILT_IN, by_purpose
from vfx.preview.app import WINDOW_SIZE, Preview

DOCS = Path(__file__).resolve().parent
EXAMPLES = sorted((DOCS.parent / "examples").glob("*.toml"))
SIZES = {
    "dissolve": "120x",
    "lava": None,
    "lamp": "x240",
    "sticker": "x200",
    "lake": "340x",
    "sunset": "224x",
}
SIZE = "240x"
# The example that stands for an effect in the gallery, where that has another name.
SHOWN_BY = {
    "blur": "focus",
    "bloom": "sunset",
    "distort": "magnifier",
    "flash": "punch",
    "impact": "impact-frame",
    "outline": "aura",
    "shake": "impact",
    "water": "lake",
    "zoom": "punch",
}


def header(example):
    """Its description and its commands, from its opening comment."""
    lines = [line[2:] for line in example.read_text().split("\n\n")[0].splitlines()]
    return " ".join(x for x in lines if x[0] != "$"), [x[2:] for x in lines if x[0] == "$"]


def run_example(example, folder):
    """Run its commands among the demo's files, and give each one's output."""
    shutil.copy(example, folder)
    outputs = []
    for command in header(example)[1]:
        words = shlex.split(command)
        subprocess.run([sys.executable, "-m", *words, "-y"], cwd=folder, check=True)
        outputs += [folder / words[2 if words[1] == "generate" else 3]] * (words[1] != "normalmap")
    return outputs


def table(params):
    rows = [
        (f"`{name}`", takes, f"`{default}`" if default else "", about)
        for name, takes, default, about in (p.row() for p in params)
    ]
    lines = [("parameter", "takes", "default", "meaning"), ("---",) * 4, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def page(kind):
    notes = (DOCS / "effects" / f"{kind.name}.md").read_text().partition("\n## Notes\n")[2]
    parts = [
        f"# {kind.name}",
        "<!-- make gallery writes all that comes before the notes. -->",
        f"{kind.__doc__} It also has the [common parameters](common.md).",
        table(kind().own_params().values()),
        "## Examples",
        "Run them in the folder that `vfx demo` makes, with the timeline copied into it.",
    ]
    for example in EXAMPLES:
        if kind.name in [effect.name for effect in vfx.Timeline.load(example)]:
            about, commands = header(example)
            link = f"[{example.name}](../../examples/{example.name})"
            shell = "```console\n" + "".join(f"$ {command}\n" for command in commands) + "```"
            parts += [f"{link}: {about}", f"![](../pictures/{example.stem}.webp)", shell]
    return "\n\n".join(parts) + "\n\n## Notes\n" + notes


def common_page():
    notes = (DOCS / "effects" / "common.md").read_text().partition("\n## Notes\n")[2]
    made = "<!-- make gallery writes all that comes before the notes. -->"
    return f"# What every effect has\n\n{made}\n\n{table(vfx.Effect.params.values())}\n\n## Notes\n{notes}"


def gallery_page():
    parts = [
        "# Gallery",
        "<!-- make gallery writes this page. -->",
        "Each effect's name leads to its parameters, and to the timeline behind its picture.",
    ]
    for title, names in by_purpose().items():
        rows = ["| | |", "|---|---|"]
        for name in names:
            picture = f'<img src="../pictures/{SHOWN_BY.get(name, name)}.webp" width="240" alt="">'
            rows.append(f"| {picture} | [{name}]({name}.md): {BUILT_IN[name].__doc__} |")
        parts += [f"## {title}", "\n".join(rows)]
    return "\n\n".join(parts) + "\n"


def pages():
    own = {name: page(kind) for name, kind in BUILT_IN.items()}
    return {"common": common_page(), "gallery": gallery_page(), **own}


def thumbnail(source, name, **options):
    moving = {"fps": 12} if source.suffix != ".png" else {}
    vfx.apply(
        source,
        DOCS / "pictures" / f"{name}.webp",
        overwrite=True,
        **({"quality": "draft"} | moving | options),
    )


def screenshot(folder):
    options = {"duration": 12, "audio": folder / "drums.wav"}
    preview = Preview(folder / "scene.png", folder / "showcase.toml", [], options)
    with preview.open_view() as view:
        preview.editor.select(3)
        preview.editor.seek(26)
        view.start_analysis()
        while preview.editor.marks.finding:
            time.sleep(0.05)
        view.draw(WINDOW_SIZE)  # the widgets find their sizes on the first drawing
        pixels = view.draw(WINDOW_SIZE)[..., :3]
    cv2.imwrite(str(DOCS / "pictures" / "preview.webp"), pixels, [cv2.IMWRITE_WEBP_QUALITY, 70])


def title(folder):
    """The README's first command, at a size and a rate that keep the picture small."""
    command = re.search(r"^\$ (.*)", (DOCS.parent / "README.md").read_text(), re.MULTILINE)[1]
    small = ["--fps", "15", "--quality", "draft"]
    subprocess.run([sys.executable, "-m", *shlex.split(command), *small], cwd=folder, check=True)
    shutil.copy(folder / "title.webp", DOCS / "pictures")


def pictures(wanted):
    """Draw the pictures of these names, or else all of them."""
    (DOCS / "pictures").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        draw_inputs(folder, overwrite=False)
        for example in EXAMPLES:
            if wanted and example.stem not in wanted:
                continue
            result = run_example(example, folder)[0]
            crisp = example.stem in ("pixel-lake", "sprite")
            size = SIZES.get(example.stem, SIZE)
            thumbnail(result, example.stem, **({"quality": "good"} if crisp else {"size": size}))
        for name, draw in (("preview", screenshot), ("title", title)):
            if name in wanted or not wanted:
                draw(folder)


if __name__ == "__main__":
    if "--pages" not in sys.argv:
        pictures(sys.argv[1:])
    for name, text in pages().items():
        (DOCS / "effects" / f"{name}.md").write_text(text)
