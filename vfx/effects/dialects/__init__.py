"""Users' shader files. Each dialect's adapter describes one as a `Program`."""
