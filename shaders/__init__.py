"""GLSL: one file an effect, and the engine's own in engine/."""
