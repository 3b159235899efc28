"""Sprite sheets: their cells, their JSON, and frames read from them and written to them."""
