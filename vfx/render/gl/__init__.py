"""Drawing with OpenGL alone, as on a GPU."""
