"""A frame and its live effects in, a frame out."""
