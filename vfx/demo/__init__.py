"""A showcase made from nothing, and the pictures that examples/ works on."""

from pathlib import Path

from vfx.core import files
from vfx.demo import ball, props, scenery
from vfx.demo.drums import write_drums
from vfx.job.commands.apply import apply
from vfx.job.commands.stills import write_picture
from vfx.job.report import OnProgress, Report
from vfx.timeline import Timeline

_TEXTS = ("showcase.toml", "tv.gdshader")
_CLIPS = {
    "clip.mp4": ("scene.png", ["zoom amount=0..0.12@in-out-sine duration=100% center=0.6,0.5"]),
    "green.mp4": ("green.png", ["shake strength=0.03 frequency=0.7 duration=100%"]),
}


def draw_inputs(folder: Path, overwrite: bool) -> None:
    """Write the pictures, clips, sound and text files that the examples use."""
    scene = scenery.scene()
    pictures = {
        "scene.png": scene,
        "photo.png": scene[:490],
        "pixels.png": scenery.as_pixel_art(scene),
        "game.png": props.with_hud(scene),
        "hero.png": props.hero(0),
        "sheet.png": props.sprite_sheet(),
        "logo.png": props.logo(),
        "green.png": props.on_green_screen(),
        "lamp.png": props.lamp(),
        "height.png": props.glass_blocks(),
    }
    with files.writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name in (*pictures, *_CLIPS, *_TEXTS, "drums.wav", "ball.csv", "ball.mp4", "showcase.mp4"):
        files.check_output(folder / name, (), overwrite)
    for name, pixels in pictures.items():
        write_picture(folder / name, pixels, overwrite, indexed=name in ("sheet.png", "hero.png"))
    for name in _TEXTS:
        with files.replacing(folder / name) as partial:
            partial.write_bytes(Path(__file__).with_name(name).read_bytes())
    write_drums(folder / "drums.wav", overwrite)
    for name, (still, effects) in _CLIPS.items():
        apply(folder / still, folder / name, effects, duration=3, size="640x", overwrite=overwrite)
    track = ball.ball_track()
    track.save(folder / "ball.csv", overwrite)
    apply(
        folder / "scene.png",
        folder / "ball.mp4",
        ball.ball_effects(track),
        duration=ball.SECONDS,
        size="640x",
        overwrite=overwrite,
    )


def showcase(folder: Path, overwrite: bool, on_progress: OnProgress | None = None) -> Report:
    """Write the inputs, and render showcase.mp4 from them."""
    draw_inputs(folder, overwrite)
    timeline = Timeline.load(folder / "showcase.toml")
    return apply(
        folder / "scene.png",
        folder / "showcase.mp4",
        timeline,
        duration=12,
        overwrite=overwrite,
        on_progress=on_progress,
    )
