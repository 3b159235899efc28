"""The effects that come with vfx. Each has its maths in shaders/, under the same name."""
