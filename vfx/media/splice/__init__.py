"""Joining newly encoded stretches of a video with packets copied from its source."""
