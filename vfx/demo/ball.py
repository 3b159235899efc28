"""A ball that bounces across the demo's scene, for the effects that need something to move."""

from vfx.effects import Flash
from vfx.effects.base import Effect
from vfx.values.tracks import Track

SECONDS = 2
_RATE = 30
_RADIUS = 0.05
_ASPECT = 16 / 9
_GROUND, _TOP = 0.85, 0.2
_BOUNCE_SECONDS = 0.8
# Each disc's colour, radius, and shift toward the light, in the ball's own radii.
_DISCS = (("#e8741c", 1, 0), ("#ffc93c", 0.8, 0.12), ("#fff6d0", 0.3, 0.35))


def ball_track() -> Track:
    """Its path, which begins at the top of an arc."""
    times = [frame / _RATE for frame in range(SECONDS * _RATE + 1)]
    # Each phase runs from -1 at one bounce to 1 at the next.
    phases = [(2 * time / _BOUNCE_SECONDS + 1) % 2 - 1 for time in times]
    columns = {
        "x": [0.08 + 0.84 * time / SECONDS for time in times],
        "y": [_TOP + (_GROUND - _TOP) * phase**2 for phase in phases],
        "size": [2 * _RADIUS] * len(times),
    }
    return Track(times, columns)


def ball_effects(track: Track) -> list[Effect]:
    """Effects that paint the ball along a track."""
    effects: list[Effect] = []
    for color, size, shift in _DISCS:
        corner, height = _RADIUS * (size + shift), 2 * _RADIUS * size
        box = f"track.x-{corner / _ASPECT},track.y-{corner},{height / _ASPECT},{height}"
        disc = Flash(color=color, strength=1, exposure=0, mask=f"ellipse({box})", track=track)
        effects.append(disc.replace(duration="100%"))
    return effects
