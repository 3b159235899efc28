"""Short cuts for when OpenGL runs on the CPU, as llvmpipe does."""
