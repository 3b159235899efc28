"""Joining newly encoded pieces of a video with packets copied from its source."""
