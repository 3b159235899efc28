"""The built-in normal maps. make.py draws them."""
