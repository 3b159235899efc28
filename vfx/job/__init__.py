"""Binding a timeline to a source, and running source → render → sink."""
