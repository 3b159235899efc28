"""The most that vfx takes. docs/formats.md lists these for users."""

from vfx.core.errors import UsageError

SIDE = 16_384
PIXELS = 160_000_000
INSTANCES = 100_000
LIVE_INSTANCES = 10_000
EFFECTS = 20_000
KEYS = 50_000
TIMELINE_BYTES = 4_000_000
TABLE_BYTES = 40_000_000
ROWS = 500_000
NESTING = 16
SHADER_BYTES = 1_000_000
UNIFORMS = 1_024
PASSES = 64
LOOP_TURNS = 50_000  # for one pixel of a user's shader; llvmpipe itself stops at 65,535
TRAIL_SECONDS = 10
CELLS = 10_000
FRAME_RATE = 1_000
SECONDS = 1_000_000


def check_size(width: int, height: int, what: str) -> None:
    """Refuse a picture that is too large. `what` begins the message."""
    if max(width, height) > SIDE or width * height > PIXELS:
        raise UsageError(
            f"{what} is {width}x{height}, past the limit of {SIDE:,} pixels a side and "
            f"{PIXELS // 1_000_000} megapixels. Use a smaller picture."
        )


def check_count(count: int, limit: int, what: str) -> None:
    """Refuse too many of something. `what` is its plural."""
    if count > limit:
        raise UsageError(f"there are more than {limit:,} {what}, which is the limit. Use fewer.")
