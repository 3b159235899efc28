"""Binding a timeline to a source, so that each effect's values are known at any time."""
