"""Reading and writing video files, with their sound and other tracks."""
