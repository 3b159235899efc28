"""The preview's state: the timeline being edited, the playhead and the frames around it."""
