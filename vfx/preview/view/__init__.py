"""Drawing the preview as an image, and what keys and the mouse do to it."""
