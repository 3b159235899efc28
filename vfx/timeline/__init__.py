"""A list of effects, and its spellings as TOML, JSON and `-e`."""

from vfx.timeline.timeline import Effects, Timeline

__all__ = ["Effects", "Timeline"]
