"""Reading and writing pictures, animations and numbered sequences."""
