"""The editor's state, and the OpenCV window that shows it."""
